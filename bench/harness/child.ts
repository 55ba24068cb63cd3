import { execFile, spawn, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const PROBE = new URL('../programs/probe.js', import.meta.url).href;

/** Nothing else is passed on, so no setting of the caller's can lead a contender to a real database. */
const INHERITED = ['PATH', 'HOME', 'TMPDIR', 'XDG_CACHE_HOME', 'HOOKWRIGHT_TEMPORAL_CLI'];

/** Runs a program, and kills its process group once fd 3 closes: when the benchmark ends, even by kill -9. */
const WATCHDOG = '(read _ <&3; kill -KILL 0) & exec "$@" 3<&-';

export interface Program {
  name: string;
  /** Node, unless given. */
  command?: string;
  args: string[];
  env?: Record<string, string>;
}

export type Child = ReturnType<typeof startChild>;

/** One of bench/programs, which reads `settings` from its argument. */
export function benchProgram(name: string, settings: object): Program {
  const file = fileURLToPath(new URL(`../programs/${name}.ts`, import.meta.url));
  return { name, args: ['--import', import.meta.resolve('tsx'), file, JSON.stringify(settings)] };
}

const environmentOf = ({ env }: Program) => ({
  ...Object.fromEntries(INHERITED.map((key) => [key, process.env[key]])),
  NODE_ENV: 'production',
  ...env,
});

/** Runs a short command to its end. */
export async function outputOf(
  program: Required<Program>,
  { folder, signal }: { folder: string; signal: AbortSignal },
) {
  const options = { env: environmentOf(program), cwd: folder, signal };
  return (await promisify(execFile)(program.command, program.args, options)).stdout;
}

/** Runs a program that ends with this one. Its output goes to a file, which costs this process nothing. */
export function startChild(program: Program, folder: string, onDeath: (error: Error) => void) {
  const { name, command, args } = program;
  const logFile = join(folder, `${name}.log`);
  const log = openSync(logFile, 'w');
  const stdio: StdioOptions = ['ignore', log, log, command ? 'pipe' : 'ipc'];
  const options = { env: environmentOf(program), stdio, detached: true };
  const child = command
    ? spawn('sh', ['-c', WATCHDOG, name, command, ...args], { ...options, cwd: folder })
    : spawn(process.execPath, ['--import', PROBE, ...args], options);
  closeSync(log);

  const lastOutput = () => readFileSync(logFile, 'utf8').slice(-1500).trim();
  const ended = once(child, 'exit').then(([code, signal]) => {
    child.stdio[3]?.destroy();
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
    isNode: !command,
    lastOutput,
    /** Calls a function that a Node program gave to `answerWith`. */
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
