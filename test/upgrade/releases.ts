import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheFolder } from '../../src/dev/programs.js';

export interface Release {
  version: string;
  commit: string;
}

/** Each of these is upgraded to the current code. After a release, add its line. */
export const RELEASES: Release[] = [{ version: '0.1.0', commit: '19d00f27aa852711cae5a28c418a1ced904be804' }];

/** Where `npm test` builds a release. The folder exists only once the build is whole. */
export const releaseFolder = ({ commit }: Release) => join(cacheFolder(), 'releases', commit);

/** False in a shallow clone or a tarball. */
export function isInClone({ commit }: Release): boolean {
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  return spawnSync('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd }).status === 0;
}
