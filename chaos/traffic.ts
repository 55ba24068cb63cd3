import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../test/support/wait.js';
import type { Cluster } from './cluster.js';
import type { Ledger, Limits } from './ledger.js';
import { seededRandom } from './random.js';
import type { Script } from './receiver.js';

/** Short, so that a lost worker's leases expire soon. */
export const TIMEOUT_SECONDS = 3;
/** Events come in bursts, so that each limit has something to hold back. */
const BURST = 12;
const LONGEST_HOLD_MS = 500;

/** Each is a tenant, with one publisher. `failing` is the chance that an attempt is refused. */
export const STREAMS = [
  { name: 'plain', endpoints: 3, perSecond: 3.5, failing: 0, settings: {} },
  { name: 'narrow', endpoints: 1, perSecond: 2.5, failing: 0, settings: { max_concurrency: 2 } },
  { name: 'flooded', endpoints: 1, perSecond: 5, burst: 100, failing: 0.1, settings: { max_concurrency: 8 } },
  { name: 'paced', endpoints: 1, perSecond: 2, failing: 0.1, settings: { rate_limit: 5 } },
  {
    name: 'ordered',
    endpoints: 1,
    perSecond: 2.5,
    failing: 0.1,
    settings: { ordered: true, retry_schedule: [1], max_retries: 9 },
  },
  {
    name: 'flaky',
    endpoints: 1,
    perSecond: 2.5,
    failing: 0.3,
    settings: { retry_schedule: [1, 1], auto_recover: true },
  },
];
type Stream = (typeof STREAMS)[number];

interface Event {
  tenant: string;
  idempotency_key: string;
  ordering_key: string;
  payload: Script;
}

const endpointsOf = ({ name, endpoints }: Stream) => Array.from({ length: endpoints }, (_, n) => `${name}-${n + 1}`);

/** Undefined where a publisher should try again: there was no answer, or a 503. */
async function post({ api, apiKey }: Cluster, path: string, body: object): Promise<unknown> {
  const answer = await fetch(api.url + path, {
    method: 'POST',
    headers: { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch(() => undefined);
  if (!answer || answer.status === 503) return undefined;
  if (answer.status >= 300) throw new Error(`POST ${path} gave ${answer.status}: ${answer.text}`);
  return JSON.parse(answer.text);
}

/** Whether the transaction is known to have ended as asked. */
async function publishBySql({ pool }: Cluster, event: Event, ending: 'commit' | 'roll back' | 'lose') {
  const client = await pool.connect().catch(() => undefined);
  if (!client) return false;
  try {
    await client.query('BEGIN');
    const values = [event.payload, event.tenant, event.idempotency_key, event.ordering_key];
    const { rows } = await client.query(`SELECT hookwright.publish('chaos.event', $1, $2, $3, $4) AS id`, values);
    if (ending === 'lose')
      await client.query('DELETE FROM hookwright.pending_deliveries WHERE event_id = $1', [rows[0].id]);
    await client.query(ending === 'roll back' ? 'ROLLBACK' : 'COMMIT');
    client.release();
    return true;
  } catch (error) {
    client.release(true);
    // Postgres itself refused, and not because it was going down.
    if (/^(?!57)\d\w{4}$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    return false;
  }
}

export async function registerEndpoints(cluster: Cluster, url: string, ledger: Ledger, secrets: Map<string, string>) {
  for (const stream of STREAMS) {
    for (const name of endpointsOf(stream)) {
      const fields = { url: `${url}/${name}`, tenant: stream.name, event_type: '*', timeout_seconds: TIMEOUT_SECONDS };
      const limits: Limits = { max_concurrency: 32, rate_limit: null, ordered: false, ...stream.settings };
      const made = await until(() => post(cluster, '/endpoints', { ...fields, ...limits }));
      secrets.set(name, (made as { secret: string }).secret);
      ledger.endpoints[name] = limits;
    }
  }
}

export interface TrafficOptions {
  seed: number;
  /** Deletes one event's delivery as it is published, to show that the ledger notices. */
  plantLoss: boolean;
  enough: () => boolean;
}

/** Publishes one event after another, each until it is known to be accepted, by HTTP or SQL. */
export async function publishStream(cluster: Cluster, stream: Stream, ledger: Ledger, options: TrafficOptions) {
  const random = seededRandom(options.seed, stream.name);
  const insist = (publish: () => Promise<unknown>) => until(publish, { timeout: 120_000, message: 'publishing' });
  const { burst = BURST } = stream;
  let burstAt = performance.now();

  for (let number = 0; !options.enough(); number++) {
    // The first burst comes at once, so that even a short run has a flood.
    if (number > 0 && number % burst === 0) {
      burstAt += ((random.fraction() * 2 * burst) / stream.perSecond) * 1000;
      await sleep(Math.max(0, burstAt - performance.now()));
    }
    const name = `${stream.name}.${number}`;
    let refusals = 0;
    while (refusals < 3 && random.fraction() < stream.failing) refusals++;
    const payload = { event: name, refusals, hold_ms: random.below(LONGEST_HOLD_MS) };
    const event = { tenant: stream.name, idempotency_key: name, ordering_key: `key-${random.below(6)}`, payload };
    const way = random.fraction();

    if (options.plantLoss && name === 'narrow.5') await insist(() => publishBySql(cluster, event, 'lose'));
    else if (way < 0.6) await insist(() => post(cluster, '/events', { ...event, event_type: 'chaos.event' }));
    else if (way < 0.97) await insist(() => publishBySql(cluster, event, 'commit'));
    else {
      await insist(() => publishBySql(cluster, event, 'roll back'));
      continue;
    }
    for (const endpoint of endpointsOf(stream)) {
      ledger.expected.push({ endpoint, event: name, body: JSON.stringify(payload), orderingKey: event.ordering_key });
    }
  }
}
