import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cacheFolder, findProgram } from '../../src/dev/programs.js';

/** Postgres refuses to run as root. */
export function postgresUser(): { uid?: number; gid?: number } {
  if (process.getuid?.() !== 0) return {};
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

export const cachedPostgres = () => join(cacheFolder(), 'postgres');

/** The folder of a Postgres server, 14 or later, that `postgresUser` can run. */
export function findPostgres(): string | undefined {
  const onPath = findProgram('postgres');
  const versioned = ['/usr/lib/postgresql', '/opt/homebrew/opt', '/usr/local/opt']
    .filter((parent) => existsSync(parent))
    .flatMap((parent) => readdirSync(parent).map((name) => join(parent, name, 'bin')));
  const folders = [
    onPath && dirname(realpathSync(onPath)),
    spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim(),
    ...versioned,
    join(cachedPostgres(), 'bin'),
  ];
  const user = postgresUser();
  return folders.find((folder) => {
    if (!folder) return false;
    const { stdout } = spawnSync(join(folder, 'postgres'), ['--version'], { ...user, cwd: '/', encoding: 'utf8' });
    return Number(/\d+/.exec(stdout)?.[0]) >= 14;
  });
}
