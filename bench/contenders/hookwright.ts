import { fileURLToPath } from 'node:url';
import { freePort } from '../../src/dev/free-port.js';
import { generateMasterKey } from '../../src/secrets/keyring.js';
import { closedLoop } from '../harness/load.js';
import type { Trial } from '../harness/trial.js';
import { API_KEY, BACKLOG_ROWS, backlogSteps, type Endpoint } from '../workload.js';
import { connectToService, countDeliveries, type Service } from './contender.js';

export const HOOKWRIGHT = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

const LOAD = `SELECT count(*) FROM hookwright.publish_events(ARRAY(
  SELECT (event_type, payload, tenant, NULL, NULL, NULL, NULL, NULL)::hookwright.new_event
  FROM (${BACKLOG_ROWS}) backlog (tenant, event_type, payload)))`;

/** The built `hookwright serve`. All its settings and its endpoints' limits are the defaults, but for a lane if given. */
export async function installHookwright(
  trial: Trial,
  endpoints: Endpoint[],
  lane?: 'batch' | 'workflow',
): Promise<Service> {
  const settings = {
    DATABASE_URL: trial.databaseUrl,
    HOOKWRIGHT_MASTER_KEY: generateMasterKey(),
    HOOKWRIGHT_API_KEY: API_KEY,
    HOOKWRIGHT_ALLOW_TARGETS: '127.0.0.1',
    ...(lane && { HOOKWRIGHT_LANE: lane }),
  };

  async function spawn(role?: 'api') {
    const temporal = role ? undefined : { TEMPORAL_ADDRESS: await trial.temporalAddress() };
    const port = await freePort();
    const args = [HOOKWRIGHT, 'serve', ...(role ? ['--role', role] : [])];
    return {
      port,
      child: trial.spawn({ name: 'hookwright', args, env: { ...settings, ...temporal, PORT: `${port}` } }),
    };
  }

  async function serve(role?: 'api') {
    const { port, child } = await spawn(role);
    return connectToService(trial, child, port);
  }

  const { child, api } = await serve('api');
  await closedLoop(8, endpoints.length, (index) =>
    api.request('POST', '/endpoints', JSON.stringify({ ...endpoints[index], event_type: '*' })),
  );
  await child.stop();

  return {
    serve,
    work: async () => (await spawn()).child,
    async load(backlog) {
      for (const values of backlogSteps(backlog)) await trial.db.query(LOAD, values);
    },
    count: (status) => countDeliveries(trial, 'hookwright.webhook_deliveries', status),
    publishSql: 'SELECT hookwright.publish($2, $3, tenant => $1)',
  };
}
