import type { Filter } from '../../schemas/filter.js';

const OPERATORS = { equals: '==', gt: '>', gte: '>=', lt: '<', lte: '<=' } as const;

/** JSON's literals are jsonpath's too, so users' text stays text. */
const literal = (value: unknown) => JSON.stringify(value);

/** Each test is wrapped in `exists`, so that a missing field or another type is false, and `not` of it is true. */
function testsOf({ path = [], exists, in: choices, ...bounds }: Filter): string[] {
  const keys = typeof path === 'string' ? path.split('.') : path;
  const field = `$${keys.map((key) => `.${literal(key)}`).join('')}`;
  const where = (condition: string) => `exists(${field} ? (${condition}))`;

  const tests = Object.entries(OPERATORS).flatMap(([name, operator]) => {
    const value = bounds[name as keyof typeof OPERATORS];
    return value === undefined ? [] : where(`@ ${operator} ${literal(value)}`);
  });
  if (choices) tests.push(where(choices.map((choice) => `@ == ${literal(choice)}`).join(' || ')));
  if (exists !== undefined) tests.push(`${exists ? '' : '!'}exists(${field})`);
  return tests;
}

function predicate(filter: Filter): string {
  if (filter.not) return `(!${predicate(filter.not)})`;
  if (filter.or) return `(${filter.or.map(predicate).join(' || ')})`;
  return `(${(filter.and?.map(predicate) ?? testsOf(filter)).join(' && ')})`;
}

/**
 * Lax mode looks into arrays: a test on one passes if any of its items does. `type()` gives exactly one item, so the
 * predicate runs once, even for a payload that is an array.
 */
export const filterPath = (filter: Filter) => `lax $.type() ? ${predicate(filter)}`;
