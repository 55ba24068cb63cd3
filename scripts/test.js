import { handOver, say } from './commands.js';
import { setUp } from './set-up.js';

const { ensureChromium, ensurePostgres } = await setUp();
if (!process.env.TEST_DATABASE_URL && !(await ensurePostgres())) {
  say('No Postgres server was found, so the tests run on PGlite, without those that need real concurrency.');
}
if (!(await ensureChromium())) {
  say("No Chromium was found for the console's tests. Put `chromium` on PATH, or name a browser in CHROMIUM_PATH.");
}
// Like the installers, this loads the project's TypeScript, so it has to wait for the dependencies.
const { ensureReleases } = await import('./releases.js');
await ensureReleases();

const flags = ['--experimental-vm-modules', '--disable-warning=ExperimentalWarning'];
await handOver([...flags, 'node_modules/jest/bin/jest.js', ...process.argv.slice(2)]);
