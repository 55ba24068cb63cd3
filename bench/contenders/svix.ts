import { randomUUID } from 'node:crypto';
import { freePort } from '../../src/dev/free-port.js';
import { startRedis } from '../harness/brokers.js';
import { outputOf } from '../harness/child.js';
import { EVENT_TYPE } from '../workload.js';
import type { Install, Sender } from './contender.js';

export const installSvix: Install<Sender> = async (trial, endpoints) => {
  const port = await freePort();
  const env = {
    SVIX_LISTEN_ADDRESS: `127.0.0.1:${port}`,
    SVIX_JWT_SECRET: randomUUID(),
    SVIX_DB_DSN: trial.databaseUrl,
    // 10 and 50 were no faster.
    SVIX_DB_POOL_MAX_SIZE: '20',
    SVIX_REDIS_DSN: `redis://127.0.0.1:${await startRedis(trial, { appendOnly: true })}`,
    SVIX_RETRY_SCHEDULE: '[2,4]',
    SVIX_WHITELIST_SUBNETS: '[127.0.0.1/32]',
    // Gives its headers the Standard Webhooks names, which the receiver verifies.
    SVIX_WHITELABEL_HEADERS: 'true',
    RUST_LOG: 'error',
  };
  const svix = { name: 'svix', command: trial.lab.options.binaries.svix as string, env };
  await outputOf({ ...svix, args: ['migrate'] }, trial);
  const key = /Bearer\): (\S+)/.exec(await outputOf({ ...svix, args: ['jwt', 'generate'] }, trial))?.[1];

  return {
    async serve() {
      const child = trial.spawn({ ...svix, args: [] });
      const api = await trial.connect(port, { readyPath: '/api/v1/health', key });
      for (const { tenant, url, secret } of endpoints) {
        await api.request('POST', '/api/v1/app?get_if_exists=true', JSON.stringify({ name: tenant, uid: tenant }));
        await api.request('POST', `/api/v1/app/${tenant}/endpoint`, JSON.stringify({ url, secret }));
      }
      return {
        child,
        api,
        // Without `with_content=false`, it would send each payload back.
        post: ({ tenant, payload }) =>
          api.request(
            'POST',
            `/api/v1/app/${tenant}/msg?with_content=false`,
            `{"eventType":"${EVENT_TYPE}","payload":${payload}}`,
          ),
      };
    },
  };
};
