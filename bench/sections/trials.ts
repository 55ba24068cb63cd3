import type { Sender } from '../contenders/contender.js';
import { SENDERS, SERVICES, SIZES, type ServiceName } from '../contenders/index.js';
import type { Child } from '../harness/child.js';
import { closedLoop, httpPublisher, openLoop } from '../harness/load.js';
import { measure } from '../harness/meter.js';
import { percentile } from '../harness/report.js';
import type { Trial } from '../harness/trial.js';
import type { ContenderName } from '../options.js';
import type { Tally } from '../programs/receiver.js';
import { endpointsOf, USUAL, type Workload } from '../workload.js';

export const CLIENTS = 64;
/** The share of a trial that is not timed, while the compiler, pools and caches warm up. */
const WARM_UP = 0.3;
/** How many deliveries `batch` and `queue` may have fetched before they send them. */
const FETCHED_AHEAD = 2048;

export const tally = (trial: Trial) => trial.lab.receiver.ask<Tally>('tally');

export const received = (trial: Trial, goal: number) =>
  trial.reach(goal, 'deliveries', async () => (await tally(trial)).delivered);

export const installService = (trial: Trial, name: ServiceName, workload = USUAL) =>
  SERVICES[name](trial, endpointsOf(workload, trial.lab.origins), workload);

/** A rate counts only if the sender recorded what it sent, sent nothing twice, and signed and ordered it rightly. */
export async function audit(trial: Trial, sender: Sender, deliveries: number, { ordered } = USUAL) {
  const { count } = sender;
  if (count) await trial.reach(deliveries, 'recorded deliveries', () => count('delivered'));
  const { duplicates, badSignatures, outOfOrder } = await tally(trial);
  const faults = Object.entries({ duplicates, badSignatures, outOfOrder: ordered ? outOfOrder : 0 }).filter(
    ([, n]) => n > 0,
  );
  if (faults.length > 0) throw new Error(`The receiver counted ${JSON.stringify(Object.fromEntries(faults))}.`);
}

/** A drain's last deliveries are not timed: they were fetched early, and nothing new is fetched beside them. */
function untimedTail(name: ContenderName, deliveries: number) {
  const ahead = name === 'batch' || name === 'queue' ? Math.min(FETCHED_AHEAD, deliveries / 3) : 0;
  return Math.floor(Math.max(deliveries / 10, ahead));
}

export interface Drain {
  workload?: Workload;
  /** Caps the contender's usual size, where a delivery costs more. */
  most?: number;
  /** The backlog, as a multiple of what is drained. */
  depth?: number;
  prepare?: (trial: Trial) => Promise<void>;
}

export async function drainTrial(trial: Trial, name: ContenderName, drain: Drain = {}) {
  const { workload = USUAL, most = Infinity, depth = 1, prepare } = drain;
  const events = Math.ceil(trial.lab.scaled(Math.min(SIZES.drain[name], most)) / workload.endpointsPerTenant);
  const deliveries = events * workload.endpointsPerTenant;
  const sender: Sender = await SENDERS[name](trial, endpointsOf(workload, trial.lab.origins), workload);
  await prepare?.(trial);
  const history = (await sender.count?.('delivered')) ?? 0;
  await sender.load({ ...workload, first: 0, firstTenant: 0, events: events * depth });
  await trial.settle();

  const child = await sender.work();
  const { progress } = sender;
  const reach = (goal: number) => (progress ? trial.reach(goal, 'workflows', progress) : received(trial, goal));
  // Retries come last, and are part of the work.
  const timedUntil = workload.behaviour === 'flaky' ? deliveries : deliveries - untimedTail(name, deliveries);
  await reach(Math.ceil(deliveries * WARM_UP));
  const result = await measure(trial, child, async () => {
    const before = await reach(0);
    return (await reach(timedUntil)) - before;
  });
  await reach(deliveries);
  await audit(trial, sender, history + deliveries, workload);
  return result;
}

export interface Flood {
  child: Child;
  size: number;
  publish: () => Promise<unknown>;
  clients?: number;
  /** Waits until this many events in all have got as far as the trial follows them. */
  arrived?: (events: number) => Promise<unknown>;
}

/** Publishes as fast as the clients can. The warm-up has arrived in full before the clock starts. */
export async function flood(trial: Trial, { child, size, publish, clients = CLIENTS, arrived }: Flood) {
  const warmUp = Math.ceil(size * WARM_UP);
  await closedLoop(clients, warmUp, publish);
  await arrived?.(warmUp);
  await trial.settle();
  return measure(trial, child, async () => {
    await closedLoop(clients, size - warmUp, publish);
    await arrived?.(size);
    return size - warmUp;
  });
}

export async function endToEndTrial(trial: Trial, name: ServiceName) {
  const service = await installService(trial, name);
  const { child, api } = await service.serve();
  const size = trial.lab.scaled(SIZES.endToEnd[name]);
  const publish = httpPublisher(api);
  const result = await flood(trial, {
    child,
    size,
    publish: () => publish(),
    arrived: (goal) => received(trial, goal),
  });
  await audit(trial, service, size);
  return result;
}

/** Publishes `events` at a steady rate, and gives their times from publish to receiver in milliseconds. */
export async function sampleLatency(
  trial: Trial,
  perSecond: number,
  events: number,
  publish: (at: number) => Promise<unknown>,
) {
  await openLoop(perSecond, events, publish);
  await trial.reach(events, 'timed deliveries', async () => (await tally(trial)).timed);
  const latencies = await trial.lab.receiver.ask<number[]>('takeLatencies');
  return { p50: percentile(latencies, 0.5), p99: percentile(latencies, 0.99) };
}
