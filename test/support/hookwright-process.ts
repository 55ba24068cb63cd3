import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { freePort } from '../../src/dev/free-port.js';
import type { ServiceRole } from '../../src/service.js';
import { until } from './wait.js';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const OUTPUT_KEPT = 8000;

// The child's input closes when this process ends, even by kill -9. Its threads run this too, and must skip it.
const END_WITH_PARENT = `data:text/javascript,import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.stdin.resume().on('close', () => process.exit(1)).unref()`;

export interface ProcessOptions {
  /** Both, unless set. */
  role?: ServiceRole;
  port?: number;
  /** The `hookwright` command of another build. */
  main?: string;
}

export type HookwrightProcess = Awaited<ReturnType<typeof startHookwright>>;

/** Runs the built `hookwright serve` on loopback, with `env` as its whole environment, and waits until it is ready. */
export async function startHookwright(env: Record<string, string>, { role, port, main = MAIN }: ProcessOptions = {}) {
  port ??= await freePort();
  const url = `http://127.0.0.1:${port}`;
  const args = ['--import', END_WITH_PARENT, main, 'serve', ...(role ? ['--role', role] : [])];
  const child = spawn(process.execPath, args, { env: { ...env, HOST: '127.0.0.1', PORT: String(port) } });
  const exited = once(child, 'close').then(([code]) => code as number | null);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => (output = output.slice(-OUTPUT_KEPT) + text));
  }

  function end(signal: NodeJS.Signals) {
    child.kill(signal);
    return exited;
  }

  const hookwright = {
    url,
    port,
    pid: child.pid as number,
    /** The end of what it has logged. */
    output: () => output,
    /** The status of /readyz, or undefined if there was no answer. */
    readiness: () =>
      fetch(`${url}/readyz`, { signal: AbortSignal.timeout(15_000) }).then(
        async (response) => (await response.text(), response.status),
        () => undefined,
      ),
    /** kill -9. Safe to repeat. */
    kill: () => end('SIGKILL'),
    /** SIGTERM. Resolves to the exit code. */
    terminate: () => end('SIGTERM'),
    freeze: () => void child.kill('SIGSTOP'),
    resume: () => void child.kill('SIGCONT'),
  };

  try {
    await until(
      async () => {
        if (child.exitCode !== null || child.signalCode !== null) throw new Error('It ended.');
        return (await hookwright.readiness()) === 200;
      },
      { timeout: 90_000, message: '/readyz' },
    );
  } catch (cause) {
    await hookwright.kill();
    throw new Error(`Hookwright did not become ready:\n${output}`, { cause });
  }
  return hookwright;
}
