import pg from 'pg';
import { startHookwright, type HookwrightProcess } from '../test/support/hookwright-process.js';
import { startPostgres } from '../test/support/postgres-server.js';
import { environment, startKillableTemporal, type Lane } from './servers.js';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** Postgres, Temporal, one API and two workers, each a process of its own. `cleanUp` collects how to end them. */
export async function startCluster(lane: Lane, cleanUp: (end: () => Promise<unknown>) => void) {
  const postgres = await startPostgres({ fsync: true });
  cleanUp(postgres.stop);
  const temporal = await startKillableTemporal();
  cleanUp(temporal.wipe);
  const pool = new pg.Pool({ connectionString: postgres.url }).on('error', () => undefined);
  pool.on('connect', (client) => client.on('error', () => undefined));
  cleanUp(() => pool.end());
  const env = environment(lane, postgres.url, temporal.address);

  async function start(role: 'api' | 'worker', port?: number): Promise<HookwrightProcess> {
    const started = await startHookwright(env, { role, port });
    cleanUp(started.kill);
    return started;
  }

  const [api, ...workers] = await Promise.all([start('api'), start('worker'), start('worker')]);
  return { postgres, temporal, pool, apiKey: env.HOOKWRIGHT_API_KEY, api, workers, start };
}
