import assert from 'node:assert/strict';
import { SERVICES } from '../contenders/index.js';
import type { Lab } from '../harness/lab.js';
import { closedLoop, eventSource, httpPublisher, openLoop } from '../harness/load.js';
import { printTable, ratioBeside } from '../harness/report.js';
import { interleave } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { endpointsOf, tenantName, USUAL, type Behaviour } from '../workload.js';
import { medianOf, spreadOf } from './tables.js';
import { audit, received, sampleLatency, tally } from './trials.js';

type Lane = 'batch' | 'workflow';

const HANGING = 20;
const BACKLOG = 100_000;
/** The default `max_concurrency`. */
const HUNG_EACH = 32;
/** The workflow lane manages about 100 a second on two cores, so at 50 the healthy endpoint would be a flood itself. */
const PER_SECOND = { batch: 50, workflow: 10 };
/** Long enough to take in the timeouts of the hanging requests, 15 s after they began. */
const SECONDS = 30;
const WARM_UP = 300;

interface Trouble {
  /** How the endpoint with the backlog answers. */
  flooded: Behaviour;
  /** Sampling starts as the trouble does, instead of once all the requests hang. */
  fromOnset?: boolean;
  /** Events a second that join the backlog meanwhile. */
  joining?: number;
}

const TROUBLES: Record<string, Trouble> = {
  'backlog answered in 200 ms': { flooded: 'slow' },
  'backlog answered at once': { flooded: 'ok' },
  'from the onset': { flooded: 'ok', fromOnset: true },
  'backlog joined by 40 a second': { flooded: 'ok', joining: 40 },
};

/** Endpoint 0 is the healthy one, 1 has the backlog, and the rest hang. Each has its own tenant. */
async function isolationTrial(trial: Trial, lane: Lane, { flooded, fromOnset, joining = 0 }: Trouble) {
  const { lab, db } = trial;
  const workload = { ...USUAL, tenants: 2 + HANGING };
  const endpoints = endpointsOf(workload, lab.origins, (index) => (['ok', flooded] as const)[index] ?? 'hang');
  const service = await SERVICES[lane](trial, endpoints, workload);
  const { api } = await service.serve();
  const publish = httpPublisher(api, eventSource(1));
  const [warmUp, samples] = [lab.scaled(WARM_UP), lab.scaled(PER_SECOND[lane] * SECONDS)];
  // The batch lane would be done with a smaller one too soon.
  const backlog = lab.scaled(lane === 'batch' && flooded === 'ok' ? 4 * BACKLOG : BACKLOG);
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
  if (!fromOnset) await trial.reach(HANGING * HUNG_EACH, 'hanging requests', async () => (await tally(trial)).hung);

  const nextEvent = eventSource(1, backlog);
  const join = httpPublisher(api, () => ({ ...nextEvent(), tenant: tenantName(1) }));
  const [from, before] = [performance.now(), (await tally(trial)).delivered];
  const [loaded] = await Promise.all([
    sampleLatency(trial, PER_SECOND[lane], samples, publish),
    openLoop(joining, lab.scaled(joining * SECONDS), () => join()),
  ]);
  const { delivered } = await tally(trial);
  const drainedPerSecond = ((delivered - before - samples) * 1000) / (performance.now() - from);
  assert(delivered < warmUp + 2 * samples + backlog, 'The backlog was gone before the last sample.');
  await audit(trial, service, delivered);
  return { idleP50: idle.p50, idleP99: idle.p99, loadedP50: loaded.p50, loadedP99: loaded.p99, drainedPerSecond };
}

export async function isolation(lab: Lab) {
  console.log(`
Milliseconds from publish to a healthy endpoint, at ${PER_SECOND.batch} events a second (workflow lane: ${PER_SECOND.workflow}): idle, and then while ${HANGING} endpoints hang with
${HUNG_EACH} requests each and another has a backlog of ${lab.scaled(BACKLOG)} or more. One round unless --rounds is given.`);
  const entries = Object.entries(TROUBLES).flatMap(([variant, trouble]) =>
    (['batch', 'workflow'] as const).map((contender) => ({
      contender,
      variant,
      run: (trial: Trial) => isolationTrial(trial, contender, trouble),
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
