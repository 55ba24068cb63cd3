import type { Sender } from '../contenders/contender.js';
import { installService, type ServiceName } from '../contenders/index.js';
import { closedLoop, openLoop } from '../harness/load.js';
import { measure } from '../harness/meter.js';
import { percentile } from '../harness/report.js';
import type { Trial } from '../harness/trial.js';
import type { Tally } from '../programs/receiver.js';
import { USUAL, type Workload } from '../workload.js';

export const CLIENTS = 64;
/** The share of a counted trial that is not timed, while the compiler, pools and caches warm up. */
export const WARM_UP_SHARE = 0.3;
export const WARM_UP_SECONDS = 3;
/** A steady load alone is too light to warm a compiler up. */
const WARM_UP_BURST = 2000;
/** The events a second of a tenant whose latency is sampled beside others' load. */
export const QUIET_PER_SECOND = 10;
/** How many deliveries a sender may have fetched before it sends them. */
const FETCHED_AHEAD = 2048;

export const tally = (trial: Trial) => trial.lab.receiver.ask<Tally>('tally');

/** Waits for this many deliveries, not counting those of `sampleLatency`. */
export const received = (trial: Trial, goal: number) =>
  trial.reach(goal, 'deliveries', async () => (await tally(trial)).untimed);

/**
 * A result counts only if the sender recorded what it sent, sent nothing twice, and signed and ordered it rightly.
 * A peer answers only for its Standard Webhooks signature.
 */
export async function audit(trial: Trial, { count }: Sender, { history = 0, ordered = false } = {}) {
  const { delivered, duplicates, badSignatures, badHexSignatures, outOfOrder } = await tally(trial);
  if (count) await trial.reach(history + delivered, 'recorded deliveries', () => count('delivered'));
  else if (duplicates > 0) console.error(`  ${trial.label} sent ${duplicates} duplicates, which are not counted.`);
  const checked = { badSignatures, ...(count && { duplicates, badHexSignatures }), ...(ordered && { outOfOrder }) };
  if (Object.values(checked).some((faults) => faults > 0)) {
    throw new Error(`The receiver counted ${JSON.stringify(checked)}.`);
  }
}

/** A drain's last deliveries are not timed: they were fetched early, and nothing new is fetched beside them. */
function untimedTail(name: ServiceName, deliveries: number) {
  const ahead = name === 'workflow' ? 0 : Math.min(FETCHED_AHEAD, deliveries / 3);
  return Math.floor(Math.max(deliveries / 10, ahead));
}

export interface Drain {
  /** Deliveries to send, with the warm-up. */
  size: number;
  workload?: Workload;
  /** The backlog, as a multiple of what is drained. */
  depth?: number;
  prepare?: (trial: Trial) => Promise<void>;
}

export async function drainTrial(trial: Trial, name: ServiceName, drain: Drain) {
  const { size, workload = USUAL, depth = 1, prepare } = drain;
  const events = Math.ceil(trial.lab.scaled(size) / workload.endpointsPerTenant);
  const deliveries = events * workload.endpointsPerTenant;
  const service = await installService(trial, name, workload);
  await prepare?.(trial);
  const history = await service.count('delivered');
  await service.load({ ...workload, firstTenant: 0, events: events * depth });
  await trial.settle();

  const child = await service.work();
  // Retries come last, and are part of the work.
  const timedUntil = workload.behaviour === 'flaky' ? deliveries : deliveries - untimedTail(name, deliveries);
  await received(trial, Math.ceil(deliveries * WARM_UP_SHARE));
  const result = await measure(trial, child, async () => {
    const before = await received(trial, 0);
    return (await received(trial, timedUntil)) - before;
  });
  await received(trial, deliveries);
  await audit(trial, service, { history, ordered: workload.ordered });
  return result;
}

/** Publishes at a steady rate for `seconds` times --scale, and gives the times from publish to receiver in milliseconds. */
export async function sampleLatency(
  trial: Trial,
  perSecond: number,
  seconds: number,
  publish: (at: number) => Promise<unknown>,
) {
  const events = trial.lab.scaled(perSecond * seconds);
  await openLoop(perSecond, events, publish);
  await trial.reach(events, 'timed deliveries', async () => (await tally(trial)).timed);
  const latencies = await trial.lab.receiver.ask<number[]>('takeLatencies');
  return { p50: percentile(latencies, 0.5), p99: percentile(latencies, 0.99) };
}

/** Readies a sender for `sampleLatency` at this rate. Gives the number of deliveries that it added to `received`. */
export async function warmUp(trial: Trial, perSecond: number, publish: (at?: number) => Promise<unknown>) {
  const burst = trial.lab.scaled(WARM_UP_BURST);
  await closedLoop(CLIENTS, burst, () => publish());
  await received(trial, burst);
  await trial.settle();
  await sampleLatency(trial, perSecond, WARM_UP_SECONDS, publish);
  return burst;
}
