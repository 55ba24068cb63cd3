import { partsPerTest, sql } from '../deploy/harness.js';
import { fromEachRelease, GRANT_PUBLISH } from './harness.js';
import { testUpgradeOf } from './scenario-tests.js';

const parts = partsPerTest();

fromEachRelease(
  (release) =>
    testUpgradeOf(async () => {
      const { url, appUrl } = await parts.postgres();
      const env = await parts.environment(url);

      async function serve(main?: string) {
        const { api, terminate } = await parts.serve(env, { main });
        return { api, appUrl, temporalAddress: env.TEMPORAL_ADDRESS, stop: terminate };
      }

      return {
        async startOld() {
          const old = await serve(release.main);
          await sql(url, GRANT_PUBLISH);
          return old;
        },
        startNew: () => serve(),
        atEnd: parts.atEnd,
      };
    }),
  { needsPostgres: true },
);
