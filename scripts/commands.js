import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const inRoot = (...path) => join(root, ...path);

/** Progress goes to standard error, so that a command's own output can be piped. */
export const say = (text) => console.error(text);

export function fail(text) {
  say(text);
  process.exit(1);
}

/** Runs a step of the set-up, and tells whether it worked. A missing program is a step that did not. */
export async function succeeds(command, args, options) {
  const child = spawn(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  const [code] = await once(child, 'exit').catch(() => []);
  return code === 0;
}

/** Runs Node with these arguments in this script's place, and exits as it does. */
export async function handOver(args) {
  const child = spawn(process.execPath, args, { cwd: root, stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  const [code, signal] = await once(child, 'exit');
  process.exit(code ?? 128 + constants.signals[signal]);
}

/** Loads one of the project's TypeScript files. Works only once dependencies are installed. */
export async function importSource(path) {
  const { tsImport } = await import('tsx/esm/api');
  return tsImport(`../${path}`, import.meta.url);
}
