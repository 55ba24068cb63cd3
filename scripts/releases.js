import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fail, importSource, say, succeeds } from './commands.js';

const { RELEASES, isInClone, releaseFolder } = await importSource('test/upgrade/releases.ts');

/** Builds beside the final folder and then renames, so that an interrupted build is never taken for a whole one. */
async function buildRelease(release) {
  const folder = releaseFolder(release);
  say(`Building release ${release.version} for the upgrade tests, once, in ${folder}...`);
  mkdirSync(dirname(folder), { recursive: true });
  const cwd = mkdtempSync(`${folder}-building-`);
  const removeScratch = () => rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
  const onSignal = () => (removeScratch(), fail('The build was interrupted.'));
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  try {
    const built =
      (await succeeds('git', ['archive', '--output', join(cwd, 'source.tar'), release.commit])) &&
      (await succeeds('tar', ['-xf', 'source.tar'], { cwd })) &&
      (await succeeds('npm ci --include=dev --ignore-scripts --no-audit --no-fund', [], { cwd, shell: true })) &&
      (await succeeds('npm run --silent build', [], { cwd, shell: true }));
    // Another `npm test` may have finished the same build meanwhile.
    if (built && !existsSync(folder)) renameSync(cwd, folder);
    return built;
  } finally {
    process.off('SIGINT', onSignal).off('SIGTERM', onSignal);
    removeScratch();
  }
}

/** Puts each released commit in the user's cache, built with its own lock file, for the tests that upgrade from it. */
export async function ensureReleases() {
  for (const release of RELEASES) {
    if (existsSync(releaseFolder(release))) continue;
    if (!isInClone(release)) {
      const outcome = process.env.CI ? 'fail, since CI is set' : 'are skipped';
      say(`Release ${release.version} is not in this clone, so its upgrade tests ${outcome}. Fetch the whole history.`);
    } else if (!(await buildRelease(release))) {
      say(`Release ${release.version} could not be built, so its upgrade tests fail. See the errors above.`);
    }
  }
}
