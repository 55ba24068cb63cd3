import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { receiversPerTest } from '../support/receivers.js';
import { startStack, type Stack } from '../support/stack.js';
import { until } from '../support/wait.js';

const RATE = 10;
const SIZE = 60;
const receive = receiversPerTest();
const sortedBodies = ({ requests }) => requests.map(({ body }) => JSON.parse(body)).sort((a, b) => a - b);

let stack: Stack;
let worker: Stack;
const startWorker = () => startStack({ env: stack.env, roles: ['worker'] });
beforeEach(async () => {
  stack = await startStack({ env: { HOOKWRIGHT_CATCH_UP_RATE: `${RATE}` }, roles: ['api'] });
  worker = await startWorker();
});
afterEach(async () => {
  await worker.stop();
  await stack.stop();
});

async function flood({ tenant }) {
  const events = Array.from({ length: SIZE }, (_, payload) => ({ tenant, event_type: 'a', payload }));
  return (await stack.request('POST', '/events/batch', { events })).body.data.map(({ deliveries }) => deliveries[0].id);
}

/** An endpoint with no backlog. Each call delivers an event to it. */
async function bystander() {
  const endpoint = await stack.register((await receive()).url);
  return async () => stack.delivery((await stack.publish(endpoint)).deliveries[0].id);
}

test('a backlog keeps to the catch-up rate while another endpoint has events, which do not wait for it', async () => {
  const receiver = await receive();
  const deliverOther = await bystander();
  await deliverOther();
  const from = Date.now();
  await flood(await stack.register(receiver.url));

  let others = 0;
  for (let goal = 1; goal < SIZE; goal += 10) {
    await receiver.waitFor(goal);
    await deliverOther();
    if (receiver.requests.length < SIZE) others++;
  }
  const requests = await receiver.waitFor(SIZE);
  expect(others).toBeGreaterThanOrEqual(5);
  expect(requests.at(-1).at - from).toBeGreaterThan(((SIZE - 10) / RATE) * 1000);
  expect(sortedBodies(receiver)).toEqual([...Array(SIZE).keys()]);
});

test('a failure in a backlog ends its run with no timer, and is retried when it is due', async () => {
  const receiver = await receive(({ headers, body }) =>
    JSON.parse(body) === 0 && headers['x-webhook-attempt'] === '1' ? 500 : 200,
  );
  const [id] = await flood(await stack.register(receiver.url, { retry_schedule: [3] }));
  await stack.delivery(id, ({ attempt_count }) => attempt_count === 1);
  const run = stack.temporal.workflow.getHandle(id, (await stack.temporal.workflow.getHandle(id).describe()).runId);

  expect(await run.result()).toEqual({ status: 'parked', attempts: 1 });
  expect((await run.fetchHistory()).events.filter((event) => event.timerStartedEventAttributes)).toEqual([]);
  expect(await stack.delivery(id)).toMatchObject({ status: 'delivered', attempt_count: 2 });
  const [first, second] = receiver.requests.filter(({ body }) => JSON.parse(body) === 0);
  expect(second.at - first.at).toBeGreaterThanOrEqual(3000);
});

test('a worker that stops while it paces a backlog leaves no lease, and nothing is repeated', async () => {
  const receiver = await receive();
  const deliverOther = await bystander();
  await deliverOther();
  await flood(await stack.register(receiver.url));
  await receiver.waitFor(5);
  await worker.stop();
  expect(receiver.requests.length).toBeLessThan(SIZE);
  expect(await stack.sql('TABLE hookwright.leases')).toEqual([]);

  worker = await startWorker();
  await until(async () => (await stack.sql('TABLE hookwright.pending_deliveries')).length === 0);
  expect(sortedBodies(receiver)).toEqual([...Array(SIZE).keys()]);
});
