import { setTimeout as sleep } from 'node:timers/promises';
import { eventSource, now, type Post } from '../workload.js';

/** Each client makes its next call when its last one has ended. */
export async function closedLoop(clients: number, calls: number, call: (index: number) => Promise<unknown>) {
  let next = 0;
  const client = async () => {
    while (next < calls) await call(next++);
  };
  await Promise.all(Array.from({ length: clients }, client));
}

/** A closed loop that ends by the clock, and gives the number of calls made. */
export async function closedLoopFor(clients: number, seconds: number, call: () => Promise<unknown>) {
  const until = now() + seconds * 1000;
  let calls = 0;
  await closedLoop(clients, clients, async () => {
    for (; now() < until; calls++) await call();
  });
  return calls;
}

/** Calls keep to a timetable and are told their time in it, so a stall counts against every call that it delays. */
export async function openLoop(perSecond: number, calls: number, call: (dueAt: number) => Promise<unknown>) {
  const from = now();
  const made: Promise<unknown>[] = [];
  let failed = false;
  while (made.length < calls && !failed) {
    const dueAt = from + (made.length * 1000) / perSecond;
    if (dueAt > now()) await sleep(dueAt - now());
    const answer = call(Math.min(dueAt, now()));
    answer.catch(() => (failed = true));
    made.push(answer);
  }
  await Promise.all(made);
}

export function publisher(post: Post, nextEvent = eventSource()) {
  return (at?: number) => post(nextEvent(at));
}
