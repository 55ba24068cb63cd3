import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { installService } from '../contenders/index.js';
import type { Lab } from '../harness/lab.js';
import { publisher } from '../harness/load.js';
import { printTable, ratioBeside } from '../harness/report.js';
import { entriesFor, interleave } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { ENDPOINT_CONCURRENCY, eventSource, USUAL, type Behaviour } from '../workload.js';
import { bulk } from './bulk.js';
import { medianOf, spreadOf } from './tables.js';
import { audit, QUIET_PER_SECOND, sampleLatency, tally, warmUp } from './trials.js';

const HANGING = 20;
/** Enough to fill every hanging endpoint again after its requests time out. */
const HANGING_EVENTS = HANGING * ENDPOINT_CONCURRENCY * 4;
/** Long enough to take in the timeouts of the hanging requests, 15 s after they began. */
const SECONDS = 20;
const ONSET_SECONDS = 2;

interface Trouble {
  /** How the endpoint with the backlog answers. */
  answers: Behaviour;
  backlog: number;
  /** Sampling starts as the trouble does, instead of once it has set in. */
  fromOnset?: boolean;
}

/** 600,000 last to the end of the sampling at up to 27,000 a second. */
const TROUBLES: Record<string, Trouble> = {
  'backlog answered at once': { answers: 'ok', backlog: 600_000 },
  'from the onset': { answers: 'ok', backlog: 600_000, fromOnset: true },
  'backlog answered in 200 ms': { answers: 'slow', backlog: 100_000 },
};

/** Endpoint 0 is the healthy one, 1 has the backlog, and the rest hang. Each has its own tenant. */
async function isolationTrial(trial: Trial, { answers, backlog, fromOnset }: Trouble) {
  const { lab, db, signal } = trial;
  const behaviour = (endpoint: number) => (['ok', answers] as const)[endpoint] ?? 'hang';
  const service = await installService(trial, 'hookwright', { ...USUAL, tenants: 2 + HANGING, behaviour });
  const publish = publisher((await service.serve()).post, eventSource({ tenants: 1 }));
  const warmUpEvents = await warmUp(trial, QUIET_PER_SECOND, publish);
  const idle = await sampleLatency(trial, QUIET_PER_SECOND, SECONDS, publish);

  // In one transaction, so that the worker finds all of it at once.
  await db.query('BEGIN');
  await service.load({ ...USUAL, events: lab.scaled(backlog), firstTenant: 1, tenants: 1 });
  await service.load({ ...USUAL, events: HANGING_EVENTS, firstTenant: 2, tenants: HANGING });
  await trial.settle();
  await db.query('COMMIT');
  if (!fromOnset) await sleep(lab.scaled(ONSET_SECONDS * 1000), undefined, { signal });

  const [from, before] = [performance.now(), (await tally(trial)).untimed];
  const loaded = await sampleLatency(trial, QUIET_PER_SECOND, SECONDS, publish);
  const { untimed, hung } = await tally(trial);
  const drainedPerSecond = ((untimed - before) * 1000) / (performance.now() - from);
  assert(untimed - warmUpEvents < lab.scaled(backlog), 'The backlog was gone before the last sample.');
  await audit(trial, service);
  return { idleP50: idle.p50, idleP99: idle.p99, loadedP50: loaded.p50, loadedP99: loaded.p99, hung, drainedPerSecond };
}

export async function isolation(lab: Lab) {
  console.log(`
Milliseconds from publish to a healthy endpoint, at ${QUIET_PER_SECOND} events a second for ${SECONDS * lab.options.scale} s: idle, and then while ${HANGING} endpoints hang
and another drains a backlog that outlasts the sampling.`);
  const entries = Object.entries(TROUBLES).flatMap(([variant, trouble]) =>
    entriesFor(variant, ['hookwright'], (trial) => isolationTrial(trial, trouble)),
  );
  printTable(
    (await interleave(lab, entries)).map((outcome) => ({
      case: outcome.variant,
      'idle p50': spreadOf(outcome, 'idleP50'),
      'idle p99': spreadOf(outcome, 'idleP99'),
      'loaded p50': spreadOf(outcome, 'loadedP50'),
      'loaded p99': spreadOf(outcome, 'loadedP99'),
      'ratio of p99': ratioBeside(medianOf(outcome, 'loadedP99') / medianOf(outcome, 'idleP99'), 'idle', { most: 2 }),
      'requests that hung': spreadOf(outcome, 'hung'),
      'backlog sent a second': spreadOf(outcome, 'drainedPerSecond'),
      // A slow endpoint's concurrency sets its rate, whatever the sender.
      'ratio of that':
        TROUBLES[outcome.variant]?.answers === 'slow'
          ? ''
          : ratioBeside(medianOf(outcome, 'drainedPerSecond') / lab.fasterPeerFlood, "the faster peer's flood", {
              above: 1,
            }),
    })),
  );
  await bulk(lab);
}
