import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { startTemporal, type TemporalServer } from '../../src/dev/temporal-server.js';
import { startChild, type Child, type Program } from './child.js';
import { createHttpClient } from './http.js';
import type { Lab } from './lab.js';

const TRIAL_SECONDS = 600;
const STALL_SECONDS = 30;
const POLL_MS = 25;

export type Trial = Awaited<ReturnType<typeof openTrial>>;

async function openTrial(lab: Lab, label: string) {
  const folder = await mkdtemp(join(lab.folder, 'trial-'));
  const database = `trial_${Date.now()}`;
  await lab.admin.query(`CREATE DATABASE ${database}`);
  const databaseUrl = new URL(database, lab.postgres.url).href;
  const db = new pg.Client(databaseUrl).on('error', () => undefined);
  await db.connect();
  await lab.receiver.ask('reset');

  const ending = new AbortController();
  const signal = AbortSignal.any([lab.signal, ending.signal]);
  const seconds = Math.max(TRIAL_SECONDS, lab.scaled(TRIAL_SECONDS));
  const timeout = setTimeout(() => ending.abort(new Error(`It ran past ${seconds} s.`)), seconds * 1000);
  const children: Child[] = [];
  const cleanUps: (() => unknown)[] = [];
  const pids: { Temporal?: number; Redis?: number; RabbitMQ?: number } = {};
  let temporal: Promise<TemporalServer> | undefined;

  /** Repeats a call until it does not reject. */
  async function until(call: () => Promise<unknown>) {
    const fails = () =>
      call().then(
        () => false,
        () => true,
      );
    while (await fails()) await sleep(POLL_MS, undefined, { signal });
  }

  return {
    lab,
    label,
    folder,
    databaseUrl,
    db,
    signal,
    pids,
    children,
    until,
    defer: (cleanUp: () => unknown) => void cleanUps.push(cleanUp),

    /** Temporal works on after a workflow ends, so a shared one would charge one contender for another. */
    async temporalAddress() {
      signal.throwIfAborted();
      const server = await (temporal ??= startTemporal());
      pids.Temporal = server.pid;
      return server.address;
    },

    spawn(program: Program) {
      signal.throwIfAborted();
      const env = { NODE_EXTRA_CA_CERTS: lab.caFile, ...program.env };
      const child = startChild({ ...program, env }, folder, (error) => ending.abort(error));
      children.push(child);
      return child;
    },

    /** A client of the API on `port`, once that says that it is ready. */
    async connect(port: number, { readyPath = '/readyz', key }: { readyPath?: string; key?: string } = {}) {
      const api = createHttpClient(port, key);
      cleanUps.push(api.close);
      await until(() => api.request('GET', readyPath));
      return api;
    },

    /** Polls a count until it reaches `goal`, and fails if it stands still. */
    async reach(goal: number, what: string, read: () => Promise<number>) {
      for (let last = -1, movedAt = 0; ; await sleep(POLL_MS, undefined, { signal })) {
        const count = await read();
        if (count >= goal) return count;
        if (count !== last) [last, movedAt] = [count, performance.now()];
        if (performance.now() - movedAt > STALL_SECONDS * 1000) {
          throw new Error(
            `It stalled for ${STALL_SECONDS} s at ${count} of ${goal} ${what}: the rest are stuck or lost.`,
          );
        }
      }
    },

    /** Gives loaded tables their statistics, and writes them out, so that no contender pays for the loading. */
    async settle() {
      await db.query('ANALYZE; CHECKPOINT');
    },

    async close() {
      clearTimeout(timeout);
      ending.abort();
      await Promise.all(children.map((child) => child.stop()));
      await Promise.allSettled([...cleanUps.map((cleanUp) => cleanUp()), db.end()]);
      await temporal?.then((server) => server.stop()).catch(() => undefined);
      await lab.admin.query(`DROP DATABASE ${database} WITH (FORCE)`);
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

/** Gives nothing if the trial fails, which is noted and does not stop the others. */
export async function runTrial<Result>(lab: Lab, label: string, run: (trial: Trial) => Promise<Result>) {
  lab.signal.throwIfAborted();
  const trial = await openTrial(lab, label);
  try {
    const result = await Promise.race([run(trial), once(trial.signal, 'abort')]);
    trial.signal.throwIfAborted();
    return result as Result;
  } catch (error) {
    lab.signal.throwIfAborted();
    const { message } = (trial.signal.reason ?? error) as Error;
    lab.failures.push(`${label}: ${message}`);
    console.error(`  ${label} FAILED. ${message}\n${trial.children.at(-1)?.lastOutput() ?? ''}`);
    return undefined;
  } finally {
    await trial.close();
  }
}
