import type { Page } from '../schemas/common.js';
import type { Event } from '../schemas/event.js';
import { LIMITS } from '../schemas/limits.js';
import type { Database } from './database.js';
import { listPage, type PageQuery, type Scope } from './page.js';

export interface EventRow extends Event {
  /** As it was published. */
  payload: string;
}

export function readEvents(db: Database, ids: string[]): Promise<EventRow[]> {
  return db.rows(
    `SELECT id, tenant, event_type, idempotency_key, ordering_key, created_at, payload
     FROM hookwright.webhook_events WHERE id = ANY ($1) ORDER BY id DESC`,
    [ids],
  );
}

/** Sizes are listed first, so that no more payloads are read than fit on the page. */
export async function listEvents(
  db: Database,
  scope: Scope,
  { event_type, idempotency_key, ...query }: PageQuery & { event_type?: string; idempotency_key?: string },
): Promise<Page<EventRow>> {
  const listing = {
    table: 'webhook_events',
    columns: 'id, octet_length(payload) AS bytes',
    idPrefix: 'evt',
    indexed: { event_type, idempotency_key },
  };
  const page = await listPage<{ id: string; bytes: number }>(db, listing, scope, query);
  let total = 0;
  const ids = page.data.filter(({ bytes }) => (total += bytes) - bytes < LIMITS.pageBytes).map(({ id }) => id);
  const next_cursor = ids.length < page.data.length ? (ids.at(-1) ?? null) : page.next_cursor;
  return { data: await readEvents(db, ids), next_cursor };
}

export async function eraseEvent(db: Database, id: string, actor: string) {
  await db.rows('SELECT hookwright.erase_event($1, $2)', [id, actor]);
}
