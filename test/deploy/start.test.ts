import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { createDatabase } from '../support/postgres.js';
import { partsPerTest } from './harness.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const parts = partsPerTest();

test.each([
  ['a bad setting', [], { HOOKWRIGHT_LANE: 'fast' }, 'HOOKWRIGHT_LANE must be auto, workflow or batch'],
  ['an old schema', ['--no-migrate'], {}, 'The database is not migrated. Run `hookwright migrate`.'],
])('serve ends with one line on %s', async (_, args, extra, message) => {
  const database = await createDatabase();
  parts.atEnd(database.drop);
  const env = { ...(await parts.environment(database.url)), ...extra };
  const options = { env, encoding: 'utf8', timeout: 30_000, killSignal: 'SIGKILL' } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, [MAIN, 'serve', ...args], options);
  expect({ status, stdout, stderr }).toEqual({ status: 1, stdout: '', stderr: `hookwright: ${message}\n` });
});
