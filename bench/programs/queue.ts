// The best that a TypeScript team would build instead: graphile-worker behind a Fastify route.
import { createHash, timingSafeEqual } from 'node:crypto';
import fastify from 'fastify';
import { Logger, run, type Task } from 'graphile-worker';
import pg from 'pg';
import { Agent } from 'undici';
import type { QueueTuning } from '../contenders/queue.js';
import { API_KEY } from '../workload.js';
import { createStore, PUBLISH_ONE, send, sign, succeeded, type Delivery } from './home-made.js';

const settings: QueueTuning & { databaseUrl: string; port: number; role?: 'api' } = JSON.parse(process.argv[2] ?? '');

function openPool() {
  // Plans are made once, and one made while a table was small must not go on scanning it.
  const options = '-c plan_cache_mode=force_generic_plan -c enable_seqscan=off -c jit=off';
  return new pg.Pool({ connectionString: settings.databaseUrl, max: settings.pool, options })
    .on('error', console.error)
    .on('connect', (client) => client.on('error', console.error));
}

async function work() {
  const store = createStore(openPool());
  const agent = new Agent();
  const deliver: Task = async (payload, { job }) => {
    const delivery = payload as Delivery;
    const [target, body] = [await store.target(delivery.endpoint_id), await store.body(delivery)];
    const answer = await send(agent, target, sign(target, delivery, job.attempts, body), body);
    await store.record(delivery, job.attempts, answer);
    if (!succeeded(answer)) throw new Error(`The receiver answered ${answer.status}.`);
  };
  await run({
    // A pool of its own, so that fetching jobs never waits behind recording them.
    pgPool: openPool(),
    concurrency: settings.concurrency,
    taskList: { deliver },
    parsedCronItems: [],
    logger: new Logger(() => (level, message) => void (level === 'error' && console.error(message))),
    preset: {
      worker: {
        localQueue: { size: settings.localQueue },
        completeJobBatchDelay: settings.batchDelayMs,
        failJobBatchDelay: settings.batchDelayMs,
        pollInterval: 250, // Retries are found by polling, and new jobs by NOTIFY.
      },
    },
  });
}

async function serve() {
  const pool = openPool();
  const hash = (text = '') => createHash('sha256').update(text).digest();
  const keyHash = hash(`Bearer ${API_KEY}`);
  const name = { type: 'string', minLength: 1, maxLength: 255 };
  const body = {
    type: 'object',
    required: ['tenant', 'event_type', 'payload'],
    properties: { tenant: name, event_type: name },
  };

  await fastify()
    .addHook('onRequest', (request, reply, next) => {
      if (timingSafeEqual(hash(request.headers.authorization), keyHash)) next();
      else reply.code(401).send();
    })
    .get('/readyz', () => ({ status: 'ready' }))
    .post<{ Body: Record<string, unknown> }>('/events', { schema: { body } }, async (request, reply) => {
      const { tenant, event_type, payload } = request.body;
      const values = [tenant, event_type, JSON.stringify(payload)];
      const { id, deliveries } = (await pool.query({ name: 'publish', text: PUBLISH_ONE, values })).rows[0];
      reply.code(202);
      return { id, event_type, deliveries };
    })
    .listen({ host: '127.0.0.1', port: settings.port });
}

if (settings.role !== 'api') await work();
await serve();
