import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { WorkflowBudget } from '../../src/dispatch/workflow-budget.js';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const leases = (count: number, fields = {}) =>
  Array.from({ length: count }, () => ({ endpoint_id: 'busy', kind: 'original', ...fields }));

test('whatever is claimed, no more get their own workflow than the rate, the burst and the credit allow', () => {
  const lease = fc.record({
    endpoint_id: fc.nat(200).map(String),
    kind: fc.constantFrom('original', 'test', 'replay'),
  });
  const claims = fc.array(fc.record({ after: fc.nat(600), claimed: fc.array(lease, { maxLength: 80, size: 'max' }) }));
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 100 }), claims, (rate, all) => {
      const [budget, from] = [new WorkflowBudget(rate), performance.now()];
      let own = 0;
      for (const { after, claimed } of all) {
        jest.advanceTimersByTime(after);
        own += budget.choose(claimed, 0).size;
        expect(own).toBeLessThanOrEqual(55 + (rate * (performance.now() - from)) / 1000);
      }
    }),
    { seed: 2027, numRuns: 50 },
  );
});

test('a little over the rate the whole budget is spent, and in a flood only on tests, replays and quiet endpoints', () => {
  const budget = new WorkflowBudget(20);
  expect(budget.choose(leases(60), 0).size).toBe(50);
  jest.advanceTimersByTime(1000);
  expect(budget.choose(leases(30), 0).size).toBe(20);
  expect(budget.choose(leases(1, { endpoint_id: 'other' }), 0).size).toBe(1);

  jest.advanceTimersByTime(3000);
  const watched = [{ kind: 'test' }, { kind: 'replay' }, { endpoint_id: 'quiet' }].flatMap((each) => leases(1, each));
  expect([...budget.choose([...leases(500), ...watched], 0)]).toEqual(watched);
  expect(budget.choose(leases(1, { endpoint_id: 'quiet' }), 0).size).toBe(0);
});

test('a backlog longer than the burst shares until it is gone, however slowly it is claimed', () => {
  const budget = new WorkflowBudget(20);
  const claim = (more_due: boolean) => (
    jest.advanceTimersByTime(3000),
    budget.choose(leases(30, { more_due }), 0).size
  );
  expect([true, true, true, true, false, false].map(claim)).toEqual([30, 30, 0, 0, 0, 30]);
});

test('woken timers use up the budget, and a failed start empties it', () => {
  const budget = new WorkflowBudget(20);
  budget.chargeForTimers(45);
  expect(budget.choose(leases(10), 0).size).toBe(5);
  jest.advanceTimersByTime(3000);
  budget.empty();
  expect(budget.choose(leases(10, { kind: 'test' }), 0).size).toBe(0);
});
