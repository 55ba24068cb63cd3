import { existsSync, readFileSync } from 'node:fs';
import { fail, inRoot, say, succeeds } from './commands.js';

const packagesIn = (lockFile) => (existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {});

/** Installs what the lock file names, unless npm's own record shows that it is all there. */
export async function ensureDependencies() {
  const installed = packagesIn(inRoot('node_modules', '.package-lock.json'));
  const current = Object.entries(packagesIn(inRoot('package-lock.json'))).every(
    ([path, wanted]) => path === '' || wanted.optional || installed[path]?.version === wanted.version,
  );
  if (current) return;

  say('Installing dependencies...');
  // No dependency needs its install script, and our own `prepare` would build before it is asked to.
  const installs = await succeeds('npm ci --include=dev --ignore-scripts --no-audit --no-fund', [], { shell: true });
  if (!installs) fail('The dependencies could not be installed. See what npm said above.');
}
