import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Attempt } from '../../src/attempt/attempt.js';
import { EndpointGate } from '../../src/attempt/endpoint-gate.js';
import { explain } from '../../src/transport/failure.js';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const RUN = { workflowId: 'batch_1', runId: 'run-1' };
const broken = () => {
  throw new Error('A bug.');
};

function setUp({ vet = () => ({ ok: true }), sign = () => ({}), send = () => ({ ok: true, status_code: 200 }) } = {}) {
  const [reports, faults] = [[], []];
  const transport = { vet: jest.fn(async () => vet()), send: jest.fn(async () => send()) };
  const context = {
    transport,
    waitForRateSlot: () => new Promise((resolve) => setTimeout(resolve, 1000)),
    noteFault: (_lease, cause) => faults.push(cause),
    record: async (_attempt, report) => (reports.push(report), report.number !== undefined),
  };
  const limits = { timeout_seconds: 15, rate_limited: true };
  const lease = { delivery_id: 'dlv_1', attempt_count: 0, claimedAt: performance.now(), ...limits };
  const gate = new EndpointGate();
  gate.concurrency = 1;
  const destination = { max_retries: 3, route: { href: 'https://example.com/' }, signedRequest: sign };
  const attempt = new Attempt(context, lease, gate, { status: 'ready', destination, message: {} });
  const takeSteps = async () =>
    (await attempt.validate(RUN)) === 'passed' && attempt.sign() === 'signed' && attempt.send();
  return { attempt, gate, takeSteps, transport, reports, faults };
}

test('steps that are run again give the same results, and send once', async () => {
  const { attempt, takeSteps, transport, reports } = setUp();
  const results = [...(await Promise.all([takeSteps(), takeSteps()])), await takeSteps()];
  expect(results).toEqual(Array(3).fill({ status_code: 200 }));
  expect([transport.vet.mock.calls.length, transport.send.mock.calls.length]).toEqual([1, 1]);
  expect(reports).toMatchObject([{ number: 1, workflow_id: 'batch_1', run_id: 'run-1' }]);
  expect(await attempt.outcome).toEqual({ status: 'delivered', attempts: 1, last_status: 200 });
});

test('a send with no validation before it sends nothing', async () => {
  const { attempt, transport } = setUp();
  expect([attempt.sign(), await attempt.send()]).toEqual(['no_lease', 'no_lease']);
  expect(transport.send).not.toHaveBeenCalled();
});

test('a worker that was frozen after signing sends nothing, and gives the lease back', async () => {
  const { attempt, transport, reports } = setUp();
  await attempt.validate(RUN);
  attempt.sign();
  jest.advanceTimersByTime(8001);
  expect(await attempt.send()).toBe('no_lease');
  expect(transport.send).not.toHaveBeenCalled();
  expect(reports.map(({ number }) => number)).toEqual([undefined]);
});

test('a rate-limited request that is late waits for a new turn', async () => {
  const { takeSteps, transport } = setUp();
  jest.advanceTimersByTime(251);
  void takeSteps();
  await jest.advanceTimersByTimeAsync(999);
  expect(transport.send).not.toHaveBeenCalled();
  await jest.advanceTimersByTimeAsync(1);
  expect(transport.send).toHaveBeenCalledTimes(1);
});

test.each([
  ['a throw in validating', { vet: broken }, 'exception'],
  ['a throw in signing', { sign: broken }, 'exception'],
  ['a throw in sending', { send: broken }, 'exception'],
  ['running out of descriptors', { send: () => explain({ code: 'EMFILE' }) }, 'descriptors'],
])('%s is our fault: no attempt is used, and the lease is left for the sweep', async (_, steps, cause) => {
  const { attempt, gate, takeSteps, reports, faults } = setUp(steps);
  await takeSteps();
  expect([faults, reports, attempt.overdue, gate.enter({})]).toEqual([[cause], [], true, true]);
  attempt.giveBack();
  expect(reports.map(({ number }) => number)).toEqual([undefined]);
  expect(await attempt.outcome).toBeUndefined();
});
