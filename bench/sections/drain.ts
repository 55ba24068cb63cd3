import type { Lab } from '../harness/lab.js';
import { entriesFor, interleave } from '../harness/rounds.js';
import { ENDPOINT_CONCURRENCY, USUAL, type Workload } from '../workload.js';
import { printRates, ratiosIn } from './tables.js';
import { drainTrial } from './trials.js';

const ROUNDS = 3;

interface Case {
  workload: Workload;
  /** Each gives five timed seconds or more on two cores. */
  sizes: { hookwright: number; queue: number; workflow?: number };
  /** The target, as a multiple of queue's rate. */
  least: number;
}

const CASES: Record<string, Case> = {
  plain: { workload: USUAL, sizes: { hookwright: 180_000, queue: 80_000, workflow: 1500 }, least: 3 },
  // One size for both, so that the wait for the last retry weighs the same.
  failing: { workload: { ...USUAL, behaviour: 'flaky' }, sizes: { hookwright: 150_000, queue: 150_000 }, least: 2 },
  'one endpoint': { workload: { ...USUAL, tenants: 1 }, sizes: { hookwright: 150_000, queue: 80_000 }, least: 2 },
};

export async function drain(lab: Lab) {
  console.log(`
Deliveries a second from a stored backlog, timed without its first 30% and its tail: the median, with the least and the most.
In the failing case 10% of first attempts get a 500, and the time runs to the last retry: after about 2 s for Hookwright,
and 2.7 s for queue. With one endpoint, both keep to ${ENDPOINT_CONCURRENCY} requests at once.`);
  const entries = Object.entries(CASES).flatMap(([variant, { workload, sizes }]) =>
    entriesFor(variant, Object.keys(sizes) as (keyof typeof sizes)[], (trial, name) =>
      drainTrial(trial, name, { workload, size: sizes[name] ?? 0 }),
    ),
  );
  const outcomes = await interleave(lab, entries, ROUNDS);
  printRates(outcomes, (outcome) =>
    ratiosIn(outcomes, 'perSecond', { hookwright: { queue: { least: CASES[outcome.variant]?.least } } })(outcome),
  );
}
