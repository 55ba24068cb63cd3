import type { ContenderName } from '../options.js';
import type { Lab } from './lab.js';
import { runTrial, type Trial } from './trial.js';

interface Entry<Result> {
  contender: ContenderName;
  /** The name of the case. */
  variant: string;
  run: (trial: Trial) => Promise<Result>;
}

export interface Outcome<Result> extends Omit<Entry<Result>, 'run'> {
  label: string;
  /** One for each trial that did not fail. */
  results: Result[];
}

export const entriesFor = <Name extends ContenderName, Result>(
  variant: string,
  names: Name[],
  run: (trial: Trial, name: Name) => Promise<Result>,
) => names.map((contender): Entry<Result> => ({ contender, variant, run: (trial) => run(trial, contender) }));

const headline = (result: object) =>
  Object.entries(result)
    .flatMap(([name, value]) => (Number.isFinite(value) ? `${name} ${Number(value.toFixed(1))}` : []))
    .join(', ');

/** Runs every chosen entry once a round. Each round starts one entry later, so that none always goes first. */
export async function interleave<Result extends object>(lab: Lab, entries: Entry<Result>[], defaultRounds = 1) {
  const outcomes = entries
    .filter(({ contender }) => lab.options.only?.includes(contender) ?? true)
    .filter(({ variant }) => variant.toLowerCase().includes(lab.options.case))
    .map((entry) => ({
      ...entry,
      label: `${entry.variant}: ${entry.contender}`,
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
