import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { MAIN } from './hookwright-process.js';
import { requester } from './stack.js';
import { until } from './wait.js';

/** Runs the built `hookwright dev` on a folder, and waits until it is running or has ended. */
export async function startDev(dataDir: string, options: string[] = [], main = MAIN) {
  const { PATH, HOME, XDG_CACHE_HOME, HOOKWRIGHT_TEMPORAL_CLI } = process.env;
  const args = [main, 'dev', '--data-dir', dataDir, '--port', '0', ...options];
  const child = spawn(process.execPath, args, { env: { PATH, HOME, XDG_CACHE_HOME, HOOKWRIGHT_TEMPORAL_CLI } });
  const exited = once(child, 'exit');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await until(() => output.includes('Ctrl-C stops it') || child.exitCode !== null, { timeout: 90_000 });
  const printed = (label: string) => new RegExp(`${label}:? +(http\\S+|hwk_\\S+)`).exec(output)?.[1];
  return {
    output: () => output,
    printed,
    request: requester(printed('API'), printed('API key')),
    async interrupt() {
      child.kill('SIGINT');
      return (await exited)[0];
    },
  };
}
