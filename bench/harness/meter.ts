import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { now } from '../workload.js';
import type { Child } from './child.js';
import { startProfile } from './profile.js';
import type { Trial } from './trial.js';

export const PROCESSES = ['sender', 'Postgres', 'Temporal', 'Redis', 'RabbitMQ', 'receiver', 'load'] as const;
const MICROSECONDS_A_TICK = 10_000;

export interface Measurement {
  perSecond: number;
  seconds: number;
  /** Microseconds of CPU for each unit of work. NaN where there is no such process, or no /proc. */
  cpu: Record<(typeof PROCESSES)[number], number>;
  /** NaN for a peer. */
  rssMb: number;
}

/** A process's ticks include those of its children that have ended. */
function readProcesses() {
  const pids = existsSync('/proc/self/stat') ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  return pids.flatMap((pid) => {
    try {
      const fields = readFileSync(`/proc/${pid}/stat`, 'latin1')
        .replace(/^.*\) /s, '')
        .split(' ')
        .map(Number);
      return { pid: Number(pid), parent: fields[1], ticks: fields.slice(11, 15).reduce((sum, part) => sum + part) };
    } catch {
      return []; // It ended meanwhile.
    }
  });
}

function cpuSoFar({ lab, pids }: Trial, sender: Child): Measurement['cpu'] {
  const all = readProcesses();
  const withChildren = (root?: number): number =>
    all
      .filter(({ parent }) => parent === root)
      .reduce(
        (sum, { pid }) => sum + withChildren(pid),
        (all.find(({ pid }) => pid === root)?.ticks ?? NaN) * MICROSECONDS_A_TICK,
      );
  const { user, system } = process.cpuUsage();
  return {
    sender: withChildren(sender.pid),
    Postgres: withChildren(lab.postgres.pid),
    Temporal: withChildren(pids.Temporal),
    Redis: withChildren(pids.Redis),
    RabbitMQ: withChildren(pids.RabbitMQ),
    receiver: withChildren(lab.receiver.pid),
    load: user + system,
  };
}

/** Times `work`, which resolves to how many units it did. */
export async function measure(trial: Trial, sender: Child, work: () => Promise<number>): Promise<Measurement> {
  const saveProfile = await startProfile(trial, sender);
  const before = cpuSoFar(trial, sender);
  const from = now();
  const units = await work();
  const seconds = (now() - from) / 1000;
  const cpu = cpuSoFar(trial, sender);
  if (units <= 0) throw new Error('It was over before it could be timed. Raise --scale.');
  for (const name of PROCESSES) cpu[name] = (cpu[name] - before[name]) / units;
  const rssMb = sender.isNode ? await sender.ask<number>('peakRssMb') : NaN;
  await saveProfile?.(units);
  return { perSecond: units / seconds, seconds, cpu, rssMb };
}
