import { ensureBuilt } from './compile.js';
import { ensureDependencies } from './dependencies.js';

/** Makes a clone ready to run, doing only what is missing or stale. Returns the installers of other programs. */
export async function setUp({ temporal = true } = {}) {
  await ensureDependencies();
  // This one loads the project's TypeScript, so it has to wait for the dependencies.
  const programs = await import('./programs.js');
  await Promise.all([ensureBuilt(), temporal && programs.ensureTemporalCli()]);
  return programs;
}
