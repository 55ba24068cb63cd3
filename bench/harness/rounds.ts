import type { ContenderName } from '../options.js';
import type { Lab } from './lab.js';
import { runTrial, type Trial } from './trial.js';

export interface Entry<Result> {
  contender: ContenderName;
  /** Tells apart the entries of one contender. */
  variant?: string;
  run: (trial: Trial) => Promise<Result>;
}

export interface Outcome<Result> extends Omit<Entry<Result>, 'run'> {
  label: string;
  /** One for each trial that did not fail. */
  results: Result[];
}

const headline = (result: object) =>
  Object.entries(result)
    .flatMap(([name, value]) => (typeof value === 'number' ? `${name} ${Number(value.toFixed(1))}` : []))
    .join(', ');

/** Runs every chosen entry once a round. Each round starts one entry later, so that none always goes first. */
export async function interleave<Result extends object>(lab: Lab, entries: Entry<Result>[], defaultRounds = 3) {
  const outcomes = entries
    .filter(({ contender }) => lab.options.only.includes(contender))
    .filter(({ variant }) => variant?.toLowerCase().includes(lab.options.case) ?? true)
    .map((entry) => ({
      ...entry,
      label: entry.variant ? `${entry.variant}: ${entry.contender}` : entry.contender,
      results: [] as Result[],
    }));
  for (let round = 0; round < (lab.options.rounds ?? defaultRounds); round++) {
    const first = round % outcomes.length;
    for (const { label, run, results } of [...outcomes.slice(first), ...outcomes.slice(0, first)]) {
      const from = performance.now();
      const result = await runTrial(lab, label, run);
      if (!result) continue;
      results.push(result);
      console.error(`  ${label}: ${headline(result)} (${Math.round((performance.now() - from) / 1000)} s in all)`);
    }
  }
  return outcomes;
}
