import { setTimeout as sleep } from 'node:timers/promises';
import { installService } from '../contenders/index.js';
import type { Lab } from '../harness/lab.js';
import { closedLoop, publisher } from '../harness/load.js';
import { figure, printTable } from '../harness/report.js';
import { entriesFor, interleave } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { eventSource, now } from '../workload.js';
import { audit, CLIENTS, QUIET_PER_SECOND, received, sampleLatency, tally, warmUp } from './trials.js';

const BULKS = 3;
const EVENTS = 3000;
const PERIOD_SECONDS = 60;

async function bulkTrial(trial: Trial) {
  const { lab, signal } = trial;
  const service = await installService(trial, 'hookwright');
  const { post } = await service.serve();
  const publishQuietly = publisher(post, eventSource({ tenants: 1 }));
  const publish = publisher(post, eventSource({ firstTenant: 1, tenants: 1 }));
  const warmUpEvents = await warmUp(trial, QUIET_PER_SECOND, publishQuietly);
  const [events, periodMs] = [lab.scaled(EVENTS), lab.scaled(PERIOD_SECONDS * 1000)];

  /** Starts on time, whether or not the earlier bulks have arrived. */
  async function sendBulk(index: number) {
    await sleep(index * periodMs, undefined, { signal });
    const [from, goal] = [now(), warmUpEvents + (index + 1) * events];
    const [seconds, pending] = await Promise.all([
      closedLoop(CLIENTS, events, () => publish())
        .then(() => received(trial, goal))
        .then(() => (now() - from) / 1000),
      sleep(periodMs, undefined, { signal }).then(async () => Math.max(0, goal - (await tally(trial)).untimed)),
    ]);
    return { seconds, pending };
  }

  const [latency, ...bulks] = await Promise.all([
    sampleLatency(trial, QUIET_PER_SECOND, BULKS * PERIOD_SECONDS, publishQuietly),
    ...Array.from({ length: BULKS }, (_, index) => sendBulk(index)),
  ]);
  await audit(trial, service);
  return { ...latency, bulks };
}

/** One tenant publishes in bulk by the clock, beside a quiet one. */
export async function bulk(lab: Lab) {
  const variant = `bulk of ${figure(lab.scaled(EVENTS))} every ${figure(PERIOD_SECONDS * lab.options.scale)} s`;
  const [outcome] = await interleave(lab, entriesFor(variant, ['hookwright'], bulkTrial));
  printTable(
    (outcome?.results ?? []).map(({ p50, p99, bulks }) => ({
      case: variant,
      'seconds until each had arrived': bulks.map(({ seconds }) => figure(seconds)).join('; '),
      'pending when the next was due': bulks.map(({ pending }) => figure(pending)).join('; '),
      "quiet tenant's p50 ms": figure(p50),
      "quiet tenant's p99 ms": figure(p99),
    })),
  );
}
