import { randomBytes } from 'node:crypto';
import { freePort } from '../../src/dev/free-port.js';
import { startRabbitMq, startRedis } from '../harness/brokers.js';
import { outputOf } from '../harness/child.js';
import { EVENT_TYPE } from '../workload.js';
import type { Install, Sender } from './contender.js';

const randomKey = () => randomBytes(16).toString('hex');

export const installOutpost: Install<Sender> = async (trial, endpoints) => {
  const env = {
    RABBITMQ_SERVER_URL: `amqp://guest:guest@127.0.0.1:${await startRabbitMq(trial)}`,
    REDIS_HOST: '127.0.0.1',
    REDIS_PORT: `${await startRedis(trial, { appendOnly: false })}`,
    POSTGRES_URL: `${trial.databaseUrl}?sslmode=disable`,
    API_PORT: `${await freePort()}`,
    // Outpost has no setting for its listening address, so its key must not be one that others could know.
    API_KEY: randomKey(),
    API_JWT_SECRET: randomKey(),
    AES_ENCRYPTION_SECRET: randomKey(),
    TOPICS: EVENT_TYPE,
    // 32 was slower, and 512 the same.
    DELIVERY_MAX_CONCURRENCY: '128',
    RETRY_SCHEDULE: '2,4',
    // A retry reads its event from the log. By default that is written up to 10 s late, and a miss costs another 30 s.
    LOG_BATCH_THRESHOLD_SECONDS: '1',
    RETRY_VISIBILITY_TIMEOUT_SECONDS: '1',
    // Signs as Standard Webhooks, which the receiver verifies.
    DESTINATIONS_WEBHOOK_MODE: 'standard',
    DISABLE_TELEMETRY: 'true',
    // Leaves out the request and audit logs, and a warning for each failed attempt.
    LOG_LEVEL: 'error',
  };
  const outpost = { name: 'outpost', command: trial.lab.options.binaries.outpost as string, env };
  await outputOf({ ...outpost, args: ['migrate', 'apply', '--yes'] }, trial);

  return {
    async serve() {
      const child = trial.spawn({ ...outpost, args: ['serve'] });
      const api = await trial.connect(Number(env.API_PORT), { readyPath: '/healthz', key: env.API_KEY });
      for (const { tenant, url, secret } of endpoints) {
        const destination = { type: 'webhook', topics: ['*'], config: { url }, credentials: { secret } };
        await api.request('PUT', `/api/v1/tenants/${tenant}`, '{}');
        await api.request('POST', `/api/v1/tenants/${tenant}/destinations`, JSON.stringify(destination));
      }
      return {
        child,
        api,
        post: ({ tenant, payload }) =>
          api.request(
            'POST',
            '/api/v1/publish',
            `{"tenant_id":"${tenant}","topic":"${EVENT_TYPE}","eligible_for_retry":true,"data":${payload}}`,
          ),
      };
    },
  };
};
