import type { Lab } from '../harness/lab.js';
import { ratioBeside } from '../harness/report.js';
import { entriesFor, interleave } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { USUAL } from '../workload.js';
import { seedHistory } from './history.js';
import { medianOf, printRates } from './tables.js';
import { drainTrial, type Drain } from './trials.js';

const BACKLOG = 150_000;
const HISTORY = 30_000;
const MOST_RSS_MB = 512;

const history = (deliveries: number) => (trial: Trial) => seedHistory(trial, USUAL, trial.lab.scaled(deliveries));

const CASES: Record<string, Partial<Drain>> = {
  base: {},
  '10x the backlog': { depth: 10 },
  '10x the endpoints': { workload: { ...USUAL, tenants: USUAL.tenants * 10 } },
  '10x the history': { prepare: history(HISTORY * 10) },
};

export async function scale(lab: Lab) {
  console.log(`\nA drain of ${lab.scaled(BACKLOG)}, on a base of ${lab.scaled(HISTORY)} past deliveries.`);
  const entries = Object.entries(CASES).flatMap(([variant, drain]) =>
    entriesFor(variant, ['hookwright'], (trial, name) =>
      drainTrial(trial, name, { size: BACKLOG, prepare: history(HISTORY), ...drain }),
    ),
  );
  const outcomes = await interleave(lab, entries);
  const base = outcomes.find(({ variant }) => variant === 'base');
  printRates(outcomes, (outcome) => {
    const rate = medianOf(outcome, 'perSecond') / medianOf(base, 'perSecond');
    const memory = Math.max(...outcome.results.map(({ rssMb }) => rssMb)) / MOST_RSS_MB;
    return [
      outcome !== base && ratioBeside(rate, 'base', { least: 0.9 }),
      ratioBeside(memory, `${MOST_RSS_MB} MB`, { below: 1 }),
    ]
      .filter(Boolean)
      .join('; ');
  });
}
