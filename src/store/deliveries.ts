import type { Attempt, Delivery } from '../schemas/delivery.js';
import type { AcceptedEvent } from '../schemas/event.js';
import type { Database } from './database.js';
import { listPage, type PageQuery, type Scope } from './page.js';

const COLUMNS = `id, event_id, endpoint_id, event_type, tenant, kind, status, failure_reason, attempt_count, last_status,
  last_error, next_attempt_at, delivered_at, replay_of, created_at, updated_at,
  coalesce(CASE WHEN status = 'pending' THEN (SELECT l.workflow_id FROM hookwright.leases l
    WHERE l.endpoint_id = t.endpoint_id AND l.delivery_id = t.id) END, workflow_id) AS workflow_id,
  status = 'failed' AND (SELECT true FROM hookwright.owed_events o
    WHERE o.endpoint_id = t.endpoint_id AND o.event_id = t.event_id) IS NOT NULL AS owed`;

export function readDeliveries(db: Database, ids: string[]): Promise<Delivery[]> {
  return db.rows(`SELECT ${COLUMNS} FROM hookwright.webhook_deliveries t WHERE id = ANY ($1)`, [ids]);
}

type Filters = Partial<Pick<Delivery, 'endpoint_id' | 'event_id' | 'event_type' | 'status'>>;

export function listDeliveries(db: Database, scope: Scope, query: PageQuery & Filters) {
  const { endpoint_id, event_id, event_type, status } = query;
  // Each status is a partition of its own.
  const table = status ? `${status}_deliveries` : 'webhook_deliveries';
  const indexed = { endpoint_id, event_id, event_type };
  const listing = { table, columns: COLUMNS, idPrefix: 'dlv', indexed };
  return listPage<Delivery>(db, listing, scope, query);
}

export function listAttempts(db: Database, deliveryId: string): Promise<Attempt[]> {
  return db.rows('SELECT * FROM hookwright.webhook_attempts WHERE delivery_id = $1 ORDER BY number', [deliveryId]);
}

/** The new delivery's id, or null if the endpoint is not active. */
export function replayDelivery(db: Database, { id, endpoint_id }: Delivery): Promise<string | null> {
  return db.value('SELECT hookwright.replay_delivery($1, $2)', [id, endpoint_id]);
}

/** False unless the delivery was pending. */
export function retryNow(db: Database, { id, endpoint_id }: Delivery): Promise<boolean> {
  return db.value('SELECT hookwright.retry_now($1, $2)', [id, endpoint_id]);
}

/** False unless the delivery was pending. */
export function cancelDelivery(db: Database, { id, endpoint_id }: Delivery): Promise<boolean> {
  return db.value('SELECT hookwright.cancel_delivery($1, $2)', [id, endpoint_id]);
}

/** Null if the endpoint is not active. */
export function sendTest(db: Database, endpointId: string): Promise<AcceptedEvent | null> {
  return db.value('SELECT hookwright.send_test($1)', [endpointId]);
}

/** Goes in steps, so that the endpoint's deliveries keep moving meanwhile. Returns how many it queued. */
export async function recover(db: Database, endpointId: string, since: string, until?: string): Promise<number> {
  // Fixed now, or the steps would chase new events for ever.
  const before = await db.value<string>(`SELECT hookwright.first_id_at('evt', least($1, hookwright.clock()))`, [until]);
  let total = 0;
  let after: string | null = null;
  do {
    const step: { queued: number; stopped_at: string | null } = await db.value(
      `SELECT to_json(hookwright.recover_step($1, coalesce($2, hookwright.first_id_at('evt', $3)), $4))`,
      [endpointId, after, since, before],
    );
    total += step.queued;
    after = step.stopped_at;
  } while (after !== null);
  return total;
}
