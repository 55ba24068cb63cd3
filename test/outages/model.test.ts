import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { DAY, HOUR, MINUTE, useSimulation } from './simulation.js';

const { register, reset } = useSimulation();

const seed = Number(process.env.TEST_SEED ?? 1);
const numRuns = Number(process.env.TEST_RUNS ?? 10);

/** Three attempts, three more in each of five replays, and five days of probes after each of those six. */
const MOST_REQUESTS = 6 * (3 + 137);

/** Seconds, as likely to be a few as a few thousand. */
const span = (least: number, most: number) =>
  fc.noBias(fc.integer({ min: 0, max: 1000 })).map((step) => Math.round(least * (most / least) ** (step / 1000)));

const steady = (count: number, gap: number) => Array.from({ length: count }, (_, index) => index * gap);

/** When each event is published: a single one, or a steady flow. */
const traffic = fc.oneof(
  span(1, MINUTE).map((at) => [at]),
  fc.tuple(fc.noBias(fc.integer({ min: 2, max: 30 })), span(1, 4 * HOUR)).map(([count, gap]) => steady(count, gap)),
);

/** The receiver is down in these spans: one outage of up to `longest`, or many short ones. */
const outages = (longest = 5 * DAY) =>
  fc.oneof(
    fc.oneof(span(5, longest), span(4 * DAY, longest)).map((length) => [[0, length]]),
    fc.array(fc.tuple(span(1, 3 * HOUR), span(1, HOUR)), { minLength: 2, maxLength: 10 }).map((flaps) => {
      let time = 0;
      return flaps.map(([down, up]) => [time, (time += down + up) - up]);
    }),
  );

const isDown = (spans: number[][], at: number) => spans.some(([from, to]) => from <= at && at < to);

const holds = <Values extends [unknown, ...unknown[]]>(
  property: fc.IAsyncPropertyWithHooks<Values>,
  examples: Values[],
) => fc.assert(property.afterEach(reset), { seed, numRuns: numRuns + examples.length, examples, endOnFailure: true });

/** Publishes on time, and runs until the rules have had time to end everything. */
async function play(endpoint, times: number[], fields = (index: number): object => ({ payload: index })) {
  const events: string[] = [];
  for (const at of times) {
    await endpoint.runUntil(at);
    events.push(await endpoint.publish(fields(events.length)));
  }
  await endpoint.runUntil(60 * DAY);
  const sent = endpoint.requests.length;
  await endpoint.runUntil(89 * DAY);
  expect(endpoint.requests).toHaveLength(sent);
  return events;
}

test('with default settings, every event arrives once after outages of up to five days', () =>
  holds(
    fc.asyncProperty(traffic, outages(), async (times, down) => {
      const endpoint = await register(({ at }) => (isDown(down, at) ? 503 : 200));
      const events = await play(endpoint, times);
      expect(endpoint.accepted().sort()).toEqual(events);
      expect(await endpoint.read()).toMatchObject({ health: 'healthy' });
    }),
    [
      [[0], [[0, 5 * DAY]]],
      [steady(25, 0), [[0, 5 * DAY]]],
    ],
  ));

test('an outage of up to five days reorders nothing on an ordered endpoint', () =>
  holds(
    fc.asyncProperty(traffic, outages(), fc.constantFrom(1, 3, 12), async (times, down, keys) => {
      const endpoint = await register(({ at }) => (isDown(down, at) ? 503 : 200), { ordered: true });
      const events = await play(endpoint, times, (index) => ({ ordering_key: `key-${index % keys}` }));
      const byKey = (a: string, b: string) => (events.indexOf(a) % keys) - (events.indexOf(b) % keys);
      expect(endpoint.accepted().sort(byKey)).toEqual(events.toSorted(byKey));
    }),
    [
      [steady(5, MINUTE), [[0, 5 * DAY]], 1],
      [steady(24, 1), [[0, 5 * DAY]], 12],
    ],
  ));

test('a receiver that never comes back is left alone in the end, and all that it missed is kept for it', () =>
  holds(
    fc.asyncProperty(traffic, async (times) => {
      const endpoint = await register(() => 503);
      const events = await play(endpoint, times);
      expect(await endpoint.read()).toMatchObject({ health: events.length < 10 ? 'failing' : 'disabled' });

      endpoint.answerWith(() => 200);
      await endpoint.edit({ active: true });
      await endpoint.runUntil(89 * DAY + MINUTE);
      expect(endpoint.accepted().sort()).toEqual(events);
    }),
    [],
  ));

// Once a breaker has been open for five days any failure disables, so here a probe before that must get another event.
test('an event that is always refused stops being sent, holds back no other and never disables the endpoint', () =>
  holds(
    fc.asyncProperty(traffic, fc.option(outages(5 * DAY - 2 * HOUR), { nil: [], freq: 3 }), async (times, down) => {
      let refused: string | undefined;
      const endpoint = await register(({ event, at }) =>
        event === (refused ??= event) || isDown(down, at) ? 500 : 200,
      );
      const events = await play(endpoint, times);
      expect(endpoint.accepted().sort()).toEqual(events.filter((event) => event !== refused));
      expect(endpoint.requests.filter(({ event }) => event === refused).length).toBeLessThanOrEqual(MOST_REQUESTS);
      expect(await endpoint.read()).toMatchObject({ active: true });
    }),
    [
      [steady(2, 1), [[0, 5 * DAY]]],
      [steady(9, 1), [[0, 5 * DAY]]],
      [steady(11, 1), [[0, 5 * DAY - 2 * HOUR]]],
    ],
  ));
