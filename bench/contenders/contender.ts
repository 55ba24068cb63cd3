import type { Child } from '../harness/child.js';
import type { HttpClient } from '../harness/http.js';
import type { Trial } from '../harness/trial.js';
import type { Backlog, Endpoint, Workload } from '../workload.js';

/** A contender whose endpoints are registered, and which is not running yet. */
export interface Sender {
  load(backlog: Backlog): Promise<void>;
  /** Starts sending what was loaded. */
  work(): Promise<Child>;
  /** How many deliveries its own tables hold in that state. A ceiling has no tables. */
  count?(status: 'pending' | 'delivered'): Promise<number>;
  /** Stands in for the receiver's count, where nothing is sent. */
  progress?(): Promise<number>;
}

/** A sender that also accepts events. */
export interface Service extends Required<Omit<Sender, 'progress'>> {
  serve(role?: 'api'): Promise<{ child: Child; api: HttpClient }>;
  /** The statement with which an application publishes (tenant, event type, payload) from its own connection. */
  publishSql: string;
}

export type Install<Installed> = (trial: Trial, endpoints: Endpoint[], workload: Workload) => Promise<Installed>;

export async function countDeliveries({ db }: Trial, table: string, status: string): Promise<number> {
  return (await db.query(`SELECT count(*)::int FROM ${table} WHERE status = $1`, [status])).rows[0].count;
}
