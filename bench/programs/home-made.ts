// The parts of a home-made sender that `queue` is made of. None of it is Hookwright's code.
import { createHmac } from 'node:crypto';
import type pg from 'pg';
import type { Dispatcher } from 'undici';

const MOST_ATTEMPTS = 3;
const TIMEOUT_MS = 15_000;
/** A payload up to this size travels in its job, which saves a query. A larger one would be copied too often. */
const INLINE_BYTES = 4096;

export interface Delivery {
  id: string;
  event_id: string;
  endpoint_id: number;
  event_type: string;
  payload?: string | null;
}

interface Answer {
  startedAt: number;
  durationMs: number;
  status: number | null;
  excerpt: string;
}

type Target = ReturnType<typeof targetOf>;

/** `rows` gives (tenant, event_type, payload). */
export const publishStatement = (rows: string) => `
  WITH event AS (INSERT INTO events (tenant, event_type, payload) ${rows} RETURNING *),
  delivery AS (
    INSERT INTO deliveries (event_id, endpoint_id, tenant, event_type)
    SELECT e.id, p.id, e.tenant, e.event_type FROM event e JOIN endpoints p USING (tenant)
    WHERE p.active AND p.event_types && ARRAY[e.event_type, '*'] ORDER BY e.id
    RETURNING *)
  SELECT (SELECT min(id) FROM event) AS id,
    (SELECT json_agg(json_build_object('id', id, 'endpoint_id', endpoint_id)) FROM delivery) AS deliveries, count(*)
  FROM graphile_worker.add_jobs(ARRAY(
    SELECT ('deliver', json_build_object('id', d.id::text, 'event_id', e.id::text, 'endpoint_id', d.endpoint_id,
        'event_type', e.event_type, 'payload', CASE WHEN octet_length(e.payload) <= ${INLINE_BYTES} THEN e.payload END),
      (SELECT id::text FROM endpoints WHERE id = d.endpoint_id AND ordered), clock_timestamp(), ${MOST_ATTEMPTS}, NULL, NULL, NULL
    )::graphile_worker.job_spec
    FROM (SELECT * FROM delivery ORDER BY id) d JOIN event e ON e.id = d.event_id))`;

export const PUBLISH_ONE = publishStatement('VALUES ($1, $2, $3)');

function targetOf({ url, secret }: { url: string; secret: string }) {
  const { origin, pathname } = new URL(url);
  return { origin, path: pathname, secret, key: Buffer.from(secret.slice('whsec_'.length), 'base64') };
}

export function sign({ secret, key }: Target, delivery: Delivery, attempt: number, body: Buffer) {
  const id = `evt_${delivery.event_id}`;
  const timestamp = String(Math.floor(Date.now() / 1000));
  return {
    'content-type': 'application/json',
    'x-webhook-event': delivery.event_type,
    'x-webhook-delivery': delivery.id,
    'x-webhook-attempt': String(attempt),
    'x-webhook-timestamp': timestamp,
    'x-webhook-signature': `sha256=${createHmac('sha256', secret).update(`${timestamp}.`).update(body).digest('hex')}`,
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')}`,
  };
}

/** Uses `dispatch`, undici's fastest way to send. */
export function send(agent: Dispatcher, { origin, path }: Target, headers: Record<string, string>, body: Buffer) {
  return new Promise<Answer>((resolve) => {
    const startedAt = Date.now();
    let status: number | null = null;
    let excerpt = '';
    const finish = () => resolve({ startedAt, durationMs: Date.now() - startedAt, status, excerpt });
    agent.dispatch(
      { origin, path, method: 'POST', headers, body, headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS },
      {
        onRequestStart: () => undefined,
        onResponseStart: (_, code) => void (status = code),
        onResponseData: (_, chunk) => void (excerpt ||= chunk.toString('utf8', 0, 1024)),
        onResponseEnd: finish,
        onResponseError: finish,
      },
    );
  });
}

export const succeeded = ({ status }: Answer) => status !== null && status >= 200 && status < 300;

/** Every statement is prepared, and each endpoint is read once. */
export function createStore(pool: pg.Pool) {
  const targets = new Map<number, Promise<Target>>();
  const run = async (name: string, text: string, ...values: unknown[]) =>
    (await pool.query({ name, text, values })).rows[0];

  return {
    target(id: number) {
      const target =
        targets.get(id) ?? run('target', 'SELECT url, secret FROM endpoints WHERE id = $1', id).then(targetOf);
      targets.set(id, target);
      return target;
    },
    async body({ payload, event_id }: Delivery) {
      return Buffer.from(payload ?? (await run('body', 'SELECT payload FROM events WHERE id = $1', event_id)).payload);
    },
    async record({ id }: Delivery, attempt: number, answer: Answer) {
      const status = succeeded(answer) ? 'delivered' : attempt < MOST_ATTEMPTS ? 'pending' : 'failed';
      await run(
        'record',
        `WITH attempt AS (INSERT INTO attempts (delivery_id, number, started_at, duration_ms, status_code, response_excerpt)
           VALUES ($1, $2, to_timestamp($3), $4, $5, $6))
         UPDATE deliveries SET status = $7, attempt_count = $2, last_status = $5,
           delivered_at = CASE WHEN $7 = 'delivered' THEN now() END
         WHERE id = $1`,
        ...[id, attempt, answer.startedAt / 1000, answer.durationMs, answer.status, answer.excerpt, status],
      );
    },
  };
}
