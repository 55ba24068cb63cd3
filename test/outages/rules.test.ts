import { describe, expect, test } from '@jest/globals';
import { DAY, HOUR, MINUTE, useSimulation, type Request } from './simulation.js';

const { register, call } = useSimulation();

const [up, down] = [() => 200, () => 503];
const gapsOf = (requests: Request[]) => requests.slice(1).map(({ at }, index) => Math.round(at - requests[index].at));
const ofKind = (wanted: string) => (request: { kind: string }) => request.kind === wanted;

/** Ten events have each failed once, at time 0. */
async function withOpenBreaker(fields = {}) {
  const endpoint = await register(down, fields);
  const events = await endpoint.publishMany(10);
  await endpoint.runUntil(1);
  return { endpoint, events };
}

/** One event has run out of attempts, and its first probe is still to come. */
async function withOwedEvent() {
  const endpoint = await register(down);
  const event = await endpoint.publish();
  await endpoint.runUntil(10);
  return { endpoint, event };
}

describe('health', () => {
  test('an endpoint is failing from a failed attempt until the next success', async () => {
    const endpoint = await register(({ at }) => (at < 1 ? 503 : 200));
    await endpoint.publish();
    await endpoint.runUntil(1);
    expect(await endpoint.read()).toMatchObject({ health: 'failing', failing_since: expect.any(String) });
    await endpoint.runUntil(3);
    expect(await endpoint.read()).toMatchObject({ health: 'healthy', failing_since: null });
  });

  test('test events that fail, even with a 410, count for nothing', async () => {
    const endpoint = await register(() => 410);
    for (let sent = 0; sent < 10; sent++) await endpoint.sendTest();
    await endpoint.runUntil(DAY);
    expect(endpoint.requests).toHaveLength(10);
    expect(await endpoint.read()).toMatchObject({ health: 'healthy' });
    expect(await endpoint.announcements()).toEqual([]);
  });

  test.each([
    ['steady traffic', 60],
    ['a single event', 1],
  ])('after two minutes down under %s, every event arrives with no one acting', async (_, count) => {
    const endpoint = await register(({ at }) => (at < 2 * MINUTE ? 503 : 200));
    const events = [];
    while (events.length < count) {
      events.push(await endpoint.publish());
      await endpoint.runUntil(events.length * 3);
    }
    await endpoint.runUntil(5 * MINUTE);
    expect(endpoint.accepted().sort()).toEqual(events);
  });
});

describe('what is owed', () => {
  test('a delivery that runs out of attempts is failed but owed, and the next success replays it', async () => {
    const { endpoint, event } = await withOwedEvent();
    const [failed] = await endpoint.deliveries();
    expect(failed).toMatchObject({ status: 'failed', failure_reason: 'exhausted', attempt_count: 3, owed: true });

    endpoint.answerWith(up);
    const next = await endpoint.publish();
    await endpoint.runUntil(11);
    expect(endpoint.accepted()).toEqual([next, event]);
    expect(await endpoint.deliveries()).toMatchObject([{ owed: false }, {}, { replay_of: failed.id }]);
  });

  test.each([
    [{ max_retries: 2 }, 1],
    [{ retry_schedule: [1] }, 1],
    [{ auto_recover: false }, 1],
    [{ max_retries: 2, auto_recover: true }, 2],
  ])('an endpoint with %j gets %i of two events after an outage', async (fields, count) => {
    const endpoint = await register(({ at }) => (at < 10 ? 503 : 200), fields);
    await endpoint.publish();
    await endpoint.runUntil(HOUR);
    await endpoint.publish();
    await endpoint.runUntil(DAY);
    expect(endpoint.accepted()).toHaveLength(count);
  });

  test.each(['pending', 'delivered', 'cancelled'])(
    'an event with another delivery %s is not replayed',
    async (state) => {
      const { endpoint, event } = await withOwedEvent();
      endpoint.answerWith(state === 'delivered' ? up : down);
      const replay = await call('POST', `/deliveries/${(await endpoint.deliveries())[0].id}/replay`);
      await endpoint.runUntil(11);
      if (state === 'cancelled') await call('POST', `/deliveries/${replay.id}/cancel`);

      endpoint.answerWith(up);
      await endpoint.publish();
      await endpoint.runUntil(DAY);
      expect((await endpoint.deliveries()).filter(({ event_id }) => event_id === event)).toHaveLength(2);
    },
  );

  test('no event is replayed more than five times, and probes are not among the five', async () => {
    const { endpoint, event: refused } = await withOwedEvent();
    endpoint.answerWith(({ event }) => (event === refused ? 500 : 200));
    for (let round = 1; round <= 8; round++) {
      await endpoint.runUntil(round * 2 * MINUTE);
      await endpoint.publish();
    }
    await endpoint.runUntil(DAY);
    const deliveries = await endpoint.deliveries();
    expect(deliveries.filter(ofKind('recovery'))).toHaveLength(5);
    expect(deliveries.filter(ofKind('probe')).length).toBeGreaterThan(5);
    expect(deliveries.filter(({ owed }) => owed)).toEqual([]);
    expect(await endpoint.read()).toMatchObject({ health: 'healthy' });
  });
});

describe('the breaker', () => {
  test('stays closed for nine events, however often they fail, and a success starts the count again', async () => {
    const endpoint = await register(({ kind }) => (kind === 'test' ? 200 : 503), { max_retries: 3 });
    for (const round of [1, 2]) {
      await endpoint.publishMany(9);
      await endpoint.runUntil(round * 20 - 10);
      expect(endpoint.requests.filter(ofKind('original'))).toHaveLength(round * 27);
      await endpoint.sendTest();
      await endpoint.runUntil(round * 20);
    }
  });

  test('opens at ten: deliveries wait, the least-tried goes as a probe, and its success lets the rest go', async () => {
    const { endpoint, events } = await withOpenBreaker();
    const untried = await endpoint.publish();
    await endpoint.runUntil(31);
    expect(endpoint.requests.slice(10)).toMatchObject([{ event: untried, kind: 'original' }]);
    expect(await endpoint.deliveries()).toMatchObject(Array(11).fill({ status: 'pending', attempt_count: 1 }));

    endpoint.answerWith(up);
    await endpoint.runUntil(91);
    expect(endpoint.accepted().sort()).toEqual([...events, untried]);
  });

  test('disables the endpoint with the first failure after five days open, and activation closes it', async () => {
    const { endpoint, events } = await withOpenBreaker();
    await endpoint.runUntil(5 * DAY - 1);
    expect(await endpoint.read()).toMatchObject({ health: 'failing' });
    await endpoint.runUntil(5 * DAY + HOUR + 1);
    expect(await endpoint.read()).toMatchObject({ active: false, health: 'disabled', disabled_reason: 'failing' });
    await endpoint.runUntil(10 * DAY);
    expect(endpoint.requests.at(-1).at).toBeLessThan(5 * DAY + HOUR + 1);

    await endpoint.edit({ active: true });
    const later = await endpoint.publishMany(2);
    await endpoint.runUntil(10 * DAY + 10);
    expect(endpoint.requests.filter(({ event, kind }) => later.includes(event) && kind === 'original')).toHaveLength(6);
    expect(await endpoint.read()).toMatchObject({ active: true, disabled_reason: null });

    endpoint.answerWith(up);
    await endpoint.runUntil(11 * DAY);
    expect(endpoint.accepted().sort()).toEqual([...events, ...later]);
  });

  test('a 410 disables the endpoint at once, and its delivery waits for activation', async () => {
    const endpoint = await register(({ at }) => (at < DAY ? 410 : 200));
    const event = await endpoint.publish();
    await endpoint.runUntil(2 * DAY);
    expect(endpoint.requests).toHaveLength(1);
    expect(await endpoint.read()).toMatchObject({ active: false, disabled_reason: 'gone' });

    await endpoint.edit({ active: true });
    await endpoint.runUntil(2 * DAY + 1);
    expect(endpoint.accepted()).toEqual([event]);
  });
});

describe('probes', () => {
  const GAPS = [30, 60, 120, 240, 480, 960, 1920, HOUR, HOUR];

  test('come 30 s apart, doubling to an hour, while the breaker is open', async () => {
    const { endpoint } = await withOpenBreaker();
    await endpoint.runUntil(3.5 * HOUR);
    expect(gapsOf(endpoint.requests.slice(9))).toEqual(GAPS);
  });

  test('replay something owed, in one attempt, for five days, and leave it owed', async () => {
    const { endpoint } = await withOwedEvent();
    await endpoint.runUntil(30 * DAY);
    const probes = endpoint.requests.filter(ofKind('probe'));
    expect(gapsOf([endpoint.requests[0], ...probes]).slice(0, GAPS.length)).toEqual(GAPS);
    expect(probes.at(-1).at).toBeGreaterThan(5 * DAY);
    expect(probes.at(-1).at).toBeLessThan(5 * DAY + 3 * HOUR);
    const [original, ...replays] = await endpoint.deliveries();
    expect(original).toMatchObject({ owed: true });
    expect(replays).toMatchObject(Array(probes.length).fill({ kind: 'probe', attempt_count: 1 }));
  });

  test('take owed events in turn, so a newcomer that is always refused does not hide a recovery', async () => {
    const { endpoint, event: missed } = await withOwedEvent();
    await endpoint.runUntil(DAY);
    endpoint.answerWith(({ event }) => (event === missed ? 200 : 500));
    await endpoint.publish();
    await endpoint.runUntil(DAY + 2 * HOUR);
    expect(endpoint.accepted()).toEqual([missed]);
  });

  const onDelivery = (action: string) => async (endpoint) =>
    call('POST', `/deliveries/${(await endpoint.deliveries())[0].id}/${action}`);

  test.each([
    ['a test', (endpoint) => endpoint.sendTest()],
    ['a replay', onDelivery('replay')],
    ['retry-now', onDelivery('retry-now')],
    ['an edit', (endpoint) => endpoint.edit({ description: 'Fixed' })],
  ])('%s makes one due now', async (_, act) => {
    const { endpoint } = await withOpenBreaker();
    await endpoint.runUntil(10);
    await act(endpoint);
    await endpoint.runUntil(20);
    expect(endpoint.requests.slice(10).filter(({ kind }) => kind !== 'test')).toHaveLength(1);
  });

  test.each([
    ['activation', { active: true }, HOUR],
    ['an edit after the five days', { description: 'Fixed' }, 10 * DAY],
  ])('%s makes one due now, of something owed', async (_, patch, at) => {
    const { endpoint, event } = await withOwedEvent();
    await endpoint.runUntil(at);
    endpoint.answerWith(up);
    await endpoint.edit(patch);
    await endpoint.runUntil(at + 1);
    expect(endpoint.accepted()).toEqual([event]);
  });
});
