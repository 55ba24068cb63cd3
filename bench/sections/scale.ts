import type { Lab } from '../harness/lab.js';
import { ratioBeside } from '../harness/report.js';
import { interleave } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { USUAL } from '../workload.js';
import { seedHistory } from './history.js';
import { medianOf, printRates } from './tables.js';
import { drainTrial, type Drain } from './trials.js';

const HISTORY = 30_000;
const MOST_RSS_MB = 512;

const history = (deliveries: number) => (trial: Trial) => seedHistory(trial, USUAL, trial.lab.scaled(deliveries));

const CASES: Record<string, Drain> = {
  base: {},
  '10x the backlog': { depth: 10 },
  '10x the endpoints': { workload: { ...USUAL, tenants: USUAL.tenants * 10 } },
  '10x the history': { prepare: history(HISTORY * 10) },
};

export async function scale(lab: Lab) {
  console.log(
    `\nThe drain again, on a base of ${lab.scaled(HISTORY)} past deliveries. One round unless --rounds is given.`,
  );
  const entries = (['batch', 'workflow'] as const).flatMap((contender) =>
    Object.entries(CASES).map(([variant, drain]) => ({
      contender,
      variant,
      run: (trial: Trial) => drainTrial(trial, contender, { prepare: history(HISTORY), ...drain }),
    })),
  );
  const outcomes = await interleave(lab, entries, 1);
  printRates(outcomes, (outcome) => {
    const base = outcomes.find(({ contender, variant }) => contender === outcome.contender && variant === 'base');
    const rate = medianOf(outcome, 'perSecond') / medianOf(base, 'perSecond');
    const memory = Math.max(...outcome.results.map(({ rssMb }) => rssMb)) / MOST_RSS_MB;
    return [
      outcome !== base && ratioBeside(rate, 'base', { least: 0.8 }),
      ratioBeside(memory, `${MOST_RSS_MB} MB`, { most: 1 }),
    ]
      .filter(Boolean)
      .join('; ');
  });
}
