import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { startTemporal } from '../../src/dev/temporal-server.js';
import { until } from '../support/wait.js';
import { partsPerTest, sql, testNeeding } from './harness.js';

const parts = partsPerTest();

const ROUTINES = `SELECT oid::regprocedure::text AS name, proconfig, prosecdef, pg_get_userbyid(proowner) AS owner,
  has_function_privilege('app', oid, 'EXECUTE') AS app_may_call
  FROM pg_proc WHERE pronamespace = 'hookwright'::regnamespace ORDER BY 1`;

testNeeding()('a dump restored onto an empty Postgres and Temporal delivers what was pending and asleep', async () => {
  const [old, fresh] = await Promise.all([parts.postgres(), parts.postgres()]);
  const env = await parts.environment(old.url);
  const [{ api }, worker] = await Promise.all([
    parts.serve(env, { role: 'api' }),
    parts.serve(env, { role: 'worker' }),
  ]);
  await sql(old.url, 'GRANT USAGE ON SCHEMA hookwright TO app; GRANT EXECUTE ON FUNCTION hookwright.publish TO app');

  const steady = await parts.customer(api, 'steady', { ordered: true });
  const shaky = await parts.customer(api, 'shaky', { retry_schedule: [3], max_retries: 50 });
  shaky.down = true;
  await Promise.all([steady.publish(api, 5), shaky.publish(api, 5)]);
  await steady.expectEachOnce(api);
  await until(async () => (await api('GET', '/deliveries?tenant=shaky')).body.data.every((d) => d.attempt_count > 0));
  await worker.terminate();
  await steady.publish(api, 10);

  const dump = execFileSync(join(old.binDir, 'pg_dump'), ['--format=custom', '--schema=hookwright', old.url]);
  execFileSync(join(fresh.binDir, 'pg_restore'), ['--single-transaction', '--dbname', fresh.url], { input: dump });
  const temporal = await startTemporal();
  parts.atEnd(() => (process.kill(temporal.pid, 'SIGKILL'), temporal.stop()));
  shaky.down = false;
  const restored = await parts.serve({ ...env, DATABASE_URL: fresh.url, TEMPORAL_ADDRESS: temporal.address });

  const [{ id }] = await sql(
    fresh.appUrl,
    `SELECT hookwright.publish('order.created', '{}', tenant => 'steady') AS id`,
  );
  steady.published.push(id);
  await steady.expectEachOnce(restored.api);
  await shaky.expectEachOnce(restored.api);
  expect(steady.receiver.requests.map(({ headers }) => headers['webhook-id'])).toEqual(steady.published);

  const routines = await sql(fresh.url, ROUTINES);
  expect(routines).toEqual(await sql(old.url, ROUTINES));
  expect(routines.filter((routine) => routine.app_may_call)).toMatchObject([
    { prosecdef: true, proconfig: expect.arrayContaining(['search_path=hookwright, pg_temp']) },
  ]);
  await expect(sql(fresh.appUrl, 'TABLE hookwright.webhook_endpoints')).rejects.toMatchObject({ code: '42501' });
});
