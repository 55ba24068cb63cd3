import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { partsPerTest } from '../deploy/harness.js';
import { startDev } from '../support/dev-process.js';
import { requester } from '../support/stack.js';
import { fromEachRelease } from './harness.js';
import { testUpgradeOf } from './scenario-tests.js';

const { atEnd } = partsPerTest();

fromEachRelease((release) =>
  testUpgradeOf(async () => {
    const dataDir = await mkdtemp(join(tmpdir(), 'hookwright-upgrade-'));
    atEnd(() => rm(dataDir, { recursive: true }));
    // The key that the old release printed has to open the new one too.
    let apiKey: string;

    async function dev(main?: string) {
      const { output, printed, interrupt } = await startDev(dataDir, ['--no-demo', '--allow-target=127.0.0.1'], main);
      atEnd(interrupt);
      if (!printed('API key')) throw new Error(`hookwright dev did not start:\n${output()}`);
      apiKey ??= printed('API key');
      const addressOf = (server: string) => new RegExp(`^${server} .*, at (\\S+)$`, 'm').exec(output())[1];
      return {
        api: requester(printed('API'), apiKey),
        appUrl: addressOf('Postgres'),
        temporalAddress: addressOf('Temporal'),
        stop: interrupt,
      };
    }

    return { startOld: () => dev(release.main), startNew: () => dev(), atEnd };
  }),
);
