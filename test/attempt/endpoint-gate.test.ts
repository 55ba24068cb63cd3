import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { EndpointGate } from '../../src/attempt/endpoint-gate.js';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const gateWith = (concurrency: number) => Object.assign(new EndpointGate(), { concurrency });

test('however attempts bunch, none passes the concurrency, and none starts over half a second late', () => {
  const arrivals = fc.array(fc.record({ after: fc.constantFrom(0, 0, 0, 5, 300), takes: fc.nat(300) }), {
    minLength: 20,
    maxLength: 60,
  });
  return fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 8 }),

      arrivals,
      async (most, all) => {
        const gate = gateWith(most);
        const starts = [];
        let [inFlight, answered] = [0, 0];
        async function attempt({ takes }) {
          const [self, from] = [{}, performance.now()];
          const admitted = await gate.enter(self);
          answered++;
          if (!admitted) return gate.leave(self);
          starts.push({ at: performance.now(), waited: performance.now() - from, inFlight: ++inFlight });
          setTimeout(() => (inFlight--, gate.leave(self)), takes);
        }
        for (const arrival of all) {
          void attempt(arrival);
          await jest.advanceTimersByTimeAsync(arrival.after);
        }
        await jest.advanceTimersByTimeAsync(2000);

        expect(answered).toBe(all.length);
        expect(starts.length).toBeGreaterThan(0);
        for (const start of starts) {
          expect(start.inFlight).toBeLessThanOrEqual(most);
          expect(start.waited).toBeLessThanOrEqual(500);
        }
      },
    ),
    { seed: 2027, numRuns: 40 },
  );
});

test('it prefetches only for an endpoint that is quicker than its claims, and a failure turns that away', async () => {
  const [gate, first] = [gateWith(1), {}];
  gate.noteSuccess();
  expect(gate.prefetch).toBe(0);
  for (let n = 0; n < 9; n++) gate.noteSuccess();
  expect(gate.prefetch).toBe(10);

  const entries = [gate.enter(first), gate.enter({}), gate.enter({})];
  gate.noteFailure();
  gate.leave(first);
  expect([await Promise.all(entries), gate.prefetch]).toEqual([[true, false, false], 0]);
});
