import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PROBE = new URL('../programs/probe.js', import.meta.url).href;

/** Nothing else is passed on, so no setting of the caller's can lead a contender to a real database. */
const INHERITED = ['PATH', 'HOME', 'TMPDIR', 'XDG_CACHE_HOME', 'HOOKWRIGHT_TEMPORAL_CLI'];

export interface Program {
  name: string;
  args: string[];
  env?: Record<string, string>;
}

export type Child = ReturnType<typeof startChild>;

/** One of bench/programs, which reads `settings` from its argument. */
export function benchProgram(name: string, settings: object): Program {
  const file = fileURLToPath(new URL(`../programs/${name}.ts`, import.meta.url));
  return { name, args: ['--import', import.meta.resolve('tsx'), file, JSON.stringify(settings)] };
}

/** Runs a Node program that ends with this one. Its output goes to a file, which costs this process nothing. */
export function startChild({ name, args, env }: Program, folder: string, onDeath: (error: Error) => void) {
  const logFile = join(folder, `${name}.log`);
  const log = openSync(logFile, 'w');
  const child = spawn(process.execPath, ['--import', PROBE, ...args], {
    env: { ...Object.fromEntries(INHERITED.map((key) => [key, process.env[key]])), NODE_ENV: 'production', ...env },
    stdio: ['ignore', log, log, 'ipc'],
    detached: true,
  });
  closeSync(log);

  const lastOutput = () => readFileSync(logFile, 'utf8').slice(-1500).trim();
  const ended = once(child, 'exit').then(([code, signal]) => {
    if (!child.killed) onDeath(new Error(`${name} ended by itself (${signal ?? code}).`));
  });
  const answers = new Map<number, (answer: never) => void>();
  child.on('message', ({ id, answer }: { id: number; answer: never }) => {
    answers.get(id)?.(answer);
    answers.delete(id);
  });
  let lastId = 0;

  return {
    name,
    pid: child.pid as number,
    lastOutput,
    /** Calls a function that the program gave to `answerWith`. */
    ask: <Answer>(question: string, argument?: unknown) =>
      new Promise<Answer>((resolve, reject) => {
        answers.set(++lastId, resolve);
        child.send({ id: lastId, question, argument }, (error) => error && reject(error));
      }),
    async stop(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      await ended;
    },
  };
}
