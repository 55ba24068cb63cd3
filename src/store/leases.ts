import type { Attempt, Delivery } from '../schemas/delivery.js';
import type { Database } from './database.js';
import { grouped } from './grouped.js';

/** A lease outlasts its attempt's timeout by this much. It is `lease_margin()` in SQL. */
export const LEASE_MARGIN_MS = 10_000;

export interface Grant extends Pick<
  Delivery,
  'event_id' | 'endpoint_id' | 'tenant' | 'event_type' | 'kind' | 'attempt_count'
> {
  delivery_id: string;
  endpoint_version: number;
  /** The worker slots that it takes. */
  weight: number;
  timeout_seconds: number;
  /** Other deliveries are waiting for this attempt to end. */
  awaited: boolean;
  /** Its endpoint has a backlog. */
  backlog: boolean;
}

export interface Claim {
  token: string;
  most: number;
  free: number;
  /** Slots in use, by tenant. */
  held: ReadonlyMap<string, number>;
  /** The attempts made so far by each delivery whose workflow has woken. */
  timers?: Record<string, number>;
  batchId?: string;
  /** The most endpoints to serve with a backlog, and the most without. */
  turns?: number;
  /** Leases for endpoints with a backlog. If given, they are wanted on top of `most`. */
  mostBacklog?: number;
  mostRetries?: number;
}

export interface Claimed {
  grants: Grant[];
  /** Deliveries published to endpoints with a backlog, since anyone last claimed. */
  joined_backlogs: number;
}

export function claim(db: Database, wanted: Claim): Promise<Claimed> {
  const { token, most, free, timers, batchId, turns, mostBacklog, mostRetries } = wanted;
  const held = JSON.stringify(Object.fromEntries(wanted.held));
  const values = [token, most, free, held, timers, batchId, turns, mostBacklog, mostRetries];
  return db.value('SELECT hookwright.claim($1, $2, $3, $4, $5, $6, $7, $8, $9)', values);
}

export async function releaseLeases(db: Database, token: string, grants: Grant[]) {
  const values = [token, grants.map((grant) => grant.endpoint_id), grants.map((grant) => grant.delivery_id)];
  await db.rows('SELECT hookwright.release_leases($1, $2, $3)', values);
}

export function handOverLeases(db: Database, workflowId: string, token: string, direction: 'offer' | 'adopt') {
  return db.value<{ grants: Grant[]; age_ms: number | null }>('SELECT hookwright.hand_over_leases($1, $2, $3)', [
    workflowId,
    token,
    direction === 'offer',
  ]);
}

export interface Message {
  id: string;
  payload: string;
  traceparent: string | null;
}

export function readMessages(db: Database, eventIds: string[]): Promise<Message[]> {
  return db.rows('SELECT id, payload, traceparent FROM hookwright.webhook_events WHERE id = ANY ($1)', [eventIds]);
}

export interface AttemptReport extends Partial<Omit<Attempt, 'started_at'>> {
  delivery_id: string;
  endpoint_id: string;
  token: string;
  started_ms: number;
  retry_seconds?: number;
  /** A workflow's timer will ask for the retry. */
  timed?: boolean;
}

/** Resolves to false if the report did not decide its delivery's state: the lease was gone, or it had ended. */
export type Recorder = (report: AttemptReport) => Promise<boolean>;

export function createRecorder(db: Database): Recorder {
  return grouped(
    async (reports: AttemptReport[]) => {
      const ignored = await db.value<string[]>('SELECT hookwright.record_attempts($1)', [JSON.stringify(reports)]);
      return reports.map(({ delivery_id }) => !ignored.includes(delivery_id));
    },
    () => 1 / 1000,
  );
}
