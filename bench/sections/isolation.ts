import assert from 'node:assert/strict';
import { SERVICES } from '../contenders/index.js';
import type { Lab } from '../harness/lab.js';
import { closedLoop, eventSource, httpPublisher } from '../harness/load.js';
import { printTable, ratioBeside } from '../harness/report.js';
import { interleave } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { endpointsOf, USUAL, type Behaviour } from '../workload.js';
import { medianOf, spreadOf } from './tables.js';
import { audit, received, sampleLatency, tally } from './trials.js';

const HANGING = 20;
const BACKLOG = 100_000;
/** The default `max_concurrency`. */
const HUNG_EACH = 32;
/** The workflow lane manages about 90 a second on two cores, so at 50 the healthy endpoint would be a flood itself. */
const PER_SECOND = { batch: 50, workflow: 10 };
const SAMPLES = { batch: 200, workflow: 100 };
const WARM_UP = 300;

const FLOODED_RECEIVERS = { 'backlog answered in 200 ms': 'slow', 'backlog answered at once': 'ok' } as const;

/** Endpoint 0 is the healthy one, 1 has the backlog, and the rest hang. Each has its own tenant. */
async function isolationTrial(trial: Trial, lane: 'batch' | 'workflow', flooded: Behaviour) {
  const { lab, db } = trial;
  const workload = { ...USUAL, tenants: 2 + HANGING };
  const endpoints = endpointsOf(workload, lab.origins, (index) => (['ok', flooded] as const)[index] ?? 'hang');
  const service = await SERVICES[lane](trial, endpoints, workload);
  const { api } = await service.serve();
  const publish = httpPublisher(api, eventSource(1));
  const [warmUp, samples, backlog] = [lab.scaled(WARM_UP), lab.scaled(SAMPLES[lane]), lab.scaled(BACKLOG)];
  await closedLoop(4, warmUp, () => publish());
  await received(trial, warmUp);
  await trial.settle();
  const idle = await sampleLatency(trial, PER_SECOND[lane], samples, publish);

  // In one transaction, so that the worker finds all of it at once.
  await db.query('BEGIN');
  await service.load({ ...workload, first: 0, events: backlog, firstTenant: 1, tenants: 1 });
  await service.load({ ...workload, first: 0, events: HANGING * HUNG_EACH * 4, firstTenant: 2, tenants: HANGING });
  await trial.settle();
  await db.query('COMMIT');
  await trial.reach(HANGING * HUNG_EACH, 'hanging requests', async () => (await tally(trial)).hung);

  const [from, before] = [performance.now(), (await tally(trial)).delivered];
  const loaded = await sampleLatency(trial, PER_SECOND[lane], samples, publish);
  const { delivered } = await tally(trial);
  const drainedPerSecond = ((delivered - before - samples) * 1000) / (performance.now() - from);
  assert(delivered < warmUp + 2 * samples + backlog, 'The backlog was gone before the last sample. Raise --scale.');
  await audit(trial, service, delivered);
  return { idleP50: idle.p50, idleP99: idle.p99, loadedP50: loaded.p50, loadedP99: loaded.p99, drainedPerSecond };
}

export async function isolation(lab: Lab) {
  console.log(`
Milliseconds from publish to a healthy endpoint, at ${PER_SECOND.batch} events a second (workflow lane: ${PER_SECOND.workflow}): idle, and then while ${HANGING} endpoints hang with
${HUNG_EACH} requests each and another has a backlog of ${lab.scaled(BACKLOG)}. One round unless --rounds is given.`);
  const entries = Object.entries(FLOODED_RECEIVERS).flatMap(([variant, flooded]) =>
    (['batch', 'workflow'] as const).map((contender) => ({
      contender,
      variant,
      run: (trial: Trial) => isolationTrial(trial, contender, flooded),
    })),
  );
  printTable(
    (await interleave(lab, entries, 1)).map((outcome) => ({
      case: outcome.label,
      'idle p50': spreadOf(outcome, 'idleP50'),
      'idle p99': spreadOf(outcome, 'idleP99'),
      'loaded p50': spreadOf(outcome, 'loadedP50'),
      'loaded p99': spreadOf(outcome, 'loadedP99'),
      'ratio of p99': ratioBeside(medianOf(outcome, 'loadedP99') / medianOf(outcome, 'idleP99'), 'idle', { most: 2 }),
      'backlog sent a second': spreadOf(outcome, 'drainedPerSecond'),
    })),
  );
}
