import { PROCESSES, type Measurement } from '../harness/meter.js';
import { figure, median, printTable, ratioBeside, withSpread, type Target } from '../harness/report.js';
import type { Outcome } from '../harness/rounds.js';
import type { ContenderName } from '../options.js';

export const medianOf = <Field extends string>(outcome: Outcome<Record<Field, number>> | undefined, field: Field) =>
  median(outcome?.results.map((result) => result[field]) ?? []);

export const spreadOf = <Field extends string>({ results }: Outcome<Record<Field, number>>, field: Field) =>
  withSpread(results.map((result) => result[field]));

/** For each contender, those that it is compared with, and the target of each ratio. */
type Targets = Partial<Record<ContenderName, Partial<Record<ContenderName, Target>>>>;

export function ratiosIn<Field extends string>(
  outcomes: Outcome<Record<Field, number>>[],
  field: Field,
  targets: Targets,
) {
  return (outcome: Outcome<Record<Field, number>>) =>
    Object.entries(targets[outcome.contender] ?? {})
      .map(([name, target]) => {
        const other = outcomes.find(({ contender, variant }) => contender === name && variant === outcome.variant);
        return ratioBeside(medianOf(outcome, field) / medianOf(other, field), name, target);
      })
      .filter(Boolean)
      .join('; ');
}

export function costColumns({ results }: Outcome<Measurement>) {
  return {
    ...Object.fromEntries(PROCESSES.map((name) => [`${name} µs`, figure(median(results.map(({ cpu }) => cpu[name])))])),
    'peak RSS MB': figure(Math.max(...results.map(({ rssMb }) => rssMb))),
  };
}

export function printRates(outcomes: Outcome<Measurement>[], ratioOf: (outcome: Outcome<Measurement>) => string) {
  printTable(
    outcomes.map((outcome) => ({
      contender: outcome.label,
      'a second': spreadOf(outcome, 'perSecond'),
      ratio: ratioOf(outcome),
      ...costColumns(outcome),
    })),
  );
}

export function printLatencies<Result extends { p50: number; p99: number }>(
  outcomes: Outcome<Result>[],
  ratioOf: (outcome: Outcome<Result>) => string,
  moreColumns?: (outcome: Outcome<Result>) => Record<string, string>,
) {
  printTable(
    outcomes.map((outcome) => ({
      contender: outcome.label,
      'p50 ms': spreadOf(outcome, 'p50'),
      'p99 ms': spreadOf(outcome, 'p99'),
      'ratio of p99': ratioOf(outcome),
      ...moreColumns?.(outcome),
    })),
  );
}
