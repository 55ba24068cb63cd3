import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { gate, inTurn, receiversPerTest } from '../support/receivers.js';
import { startStack, type Stack } from '../support/stack.js';
import { until } from '../support/wait.js';

const receive = receiversPerTest();
const bodiesOf = (receiver) => receiver.requests.map(({ body }) => JSON.parse(body));

describe.each(['auto', 'workflow', 'batch'])('with two workers in the %s lane', (lane) => {
  let stack: Stack;
  let second: Stack;
  beforeAll(async () => {
    stack = await startStack({ env: { HOOKWRIGHT_LANE: lane } });
    second = await startStack({ env: stack.env, roles: ['worker'] });
  });
  afterAll(async () => {
    await second.stop();
    await stack.stop();
  });

  async function publishMany({ tenant }, count: number, fieldsOf = (n: number) => ({ payload: n })) {
    const events = Array.from({ length: count }, (_, n) => ({ tenant, event_type: 'a', ...fieldsOf(n) }));
    return (await stack.request('POST', '/events/batch', { events })).body.data.map(
      ({ deliveries }) => deliveries[0].id,
    );
  }
  const drained = ({ id }) =>
    until(
      async () => (await stack.request('GET', `/deliveries?endpoint_id=${id}&status=pending`)).body.data.length === 0,
    );

  test('max_concurrency holds for first attempts and retries, and waiting uses no attempt', async () => {
    const receiver = await receive(({ headers, body }) =>
      sleep(15, headers['x-webhook-attempt'] === '1' && JSON.parse(body) % 4 === 0 ? 500 : 200),
    );
    const endpoint = await stack.register(receiver.url, { max_concurrency: 3, retry_schedule: [0] });
    await publishMany(endpoint, 32);
    await drained(endpoint);

    expect(receiver.peakConcurrency).toBeLessThanOrEqual(3);
    expect(receiver.requests).toHaveLength(40);
    expect((await stack.request('GET', `/deliveries?endpoint_id=${endpoint.id}&status=failed`)).body.data).toEqual([]);
  });

  test('rate_limit spaces first attempts and retries', async () => {
    const receiver = await receive(({ headers }) => (headers['x-webhook-attempt'] === '1' ? 500 : 200));
    const endpoint = await stack.register(receiver.url, { rate_limit: 5, retry_schedule: [0] });
    const publishedAt = Date.now();
    await publishMany(endpoint, 6);
    const requests = await receiver.waitFor(12);
    requests.forEach(({ at }, n) => expect(at - publishedAt).toBeGreaterThanOrEqual(n * 200 - 50));
  });

  test('300 slow requests are held at once, delay no other endpoint, and are not repeated', async () => {
    const answer = gate();
    const [slow, quick] = [await receive(answer.respond), await receive()];
    const endpoint = await stack.register(slow.url, { max_concurrency: 300, timeout_seconds: 60 });
    await publishMany(endpoint, 320);
    await slow.waitFor(300);

    const other = await stack.publish(await stack.register(quick.url));
    expect((await stack.delivery(other.deliveries[0].id)).status).toBe('delivered');
    expect(slow.requests).toHaveLength(300);
    answer.open();
    await drained(endpoint);
    expect(bodiesOf(slow).sort((a, b) => a - b)).toEqual([...Array(320).keys()]);
  });

  test('names that hang delay no other endpoint', async () => {
    const hanging = await stack.register('https://hangs.example.com/', { timeout_seconds: 8, max_retries: 1 });
    stack.dns.set('hangs.example.com', 'hang');
    const ids = await publishMany(hanging, 32);
    await Promise.all(ids.map((id) => stack.delivery(id, ({ workflow_id }) => workflow_id !== null)));

    const other = await stack.publish(await stack.register((await receive()).url));
    await stack.delivery(other.deliveries[0].id);
    expect((await stack.request('GET', `/deliveries?endpoint_id=${hanging.id}&status=failed`)).body.data).toEqual([]);
  });

  test('an ordered endpoint gets each key in order, one at a time, through retries', async () => {
    const busy = new Set();
    const overlaps = [];
    const receiver = await receive(async ({ headers, body }) => {
      const { key, n } = JSON.parse(body);
      if (busy.has(key)) overlaps.push(n);
      busy.add(key);
      await sleep(n % 5);
      busy.delete(key);
      return n % 7 === 0 && headers['x-webhook-attempt'] === '1' ? 500 : 200;
    });
    const endpoint = await stack.register(receiver.url, { ordered: true, retry_schedule: [0.05] });
    const keys = ['a', 'b', undefined];
    await publishMany(endpoint, 30, (n) => ({ ordering_key: keys[n % 3], payload: { key: n % 3, n } }));
    await drained(endpoint);

    expect(overlaps).toEqual([]);
    expect(receiver.requests).toHaveLength(35);
    for (const key of [0, 1, 2]) {
      const seen = bodiesOf(receiver).flatMap((body) => (body.key === key ? body.n : []));
      expect(seen).toEqual(seen.toSorted((a, b) => a - b));
    }
  });

  test('a cancelled or erased head lets the next go, and a replay joins the end', async () => {
    const receiver = await receive(inTurn(500, 500, 500, 200));
    const endpoint = await stack.register(receiver.url, { ordered: true, retry_schedule: [3600] });
    const ids = await publishMany(endpoint, 4);
    const triedOnce = (id) => stack.delivery(id, ({ attempt_count }) => attempt_count === 1);

    await triedOnce(ids[0]);
    await stack.request('POST', `/deliveries/${ids[0]}/cancel`);
    await stack.request('DELETE', `/events/${(await triedOnce(ids[1])).event_id}`);
    await triedOnce(ids[2]);
    await stack.request('POST', `/deliveries/${ids[0]}/replay`);
    await stack.request('POST', `/deliveries/${ids[2]}/retry-now`);
    await drained(endpoint);
    expect(bodiesOf(receiver)).toEqual([0, 1, 2, 2, 3, 0]);
  });

  test('turning order off releases what was waiting in line', async () => {
    const receiver = await receive(inTurn(500, 200));
    const endpoint = await stack.register(receiver.url, { ordered: true, retry_schedule: [3600] });
    const [head] = await publishMany(endpoint, 4);
    await stack.delivery(head, ({ attempt_count }) => attempt_count === 1);
    await stack.request('PATCH', `/endpoints/${endpoint.id}`, { ordered: false });
    await receiver.waitFor(4);
    expect(bodiesOf(receiver).sort()).toEqual([0, 1, 2, 3]);
  });
});
