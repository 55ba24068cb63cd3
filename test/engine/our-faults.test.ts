import { afterEach, describe, expect, test } from '@jest/globals';
import { startProxy } from '../support/proxy.js';
import { receiversPerTest } from '../support/receivers.js';
import { startStack, type Stack } from '../support/stack.js';
import { until } from '../support/wait.js';

/** More than it takes to open a breaker. */
const EVENTS = 12;
const receive = receiversPerTest();
let stack: Stack;
afterEach(() => stack.stop());

/** Publishes while the fault lasts, and expects each event to arrive on its first attempt once it is mended. */
async function expectPutOff(cause: string, endpoint, mend: () => unknown) {
  const ids = [];
  while (ids.length < EVENTS) ids.push((await stack.publish(endpoint)).deliveries[0].id);
  const metric = new RegExp(`hookwright_attempts_put_off_total\\{cause="${cause}"\\} (\\d+)`);
  await until(async () => Number(metric.exec((await stack.request('GET', '/metrics')).text)?.[1]) >= EVENTS);
  expect(await stack.sql('TABLE hookwright.webhook_attempts')).toEqual([]);
  expect(await stack.sql('SELECT failing_since FROM hookwright.endpoint_states')).toEqual([{ failing_since: null }]);

  await mend();
  for (const id of ids) expect(await stack.delivery(id)).toMatchObject({ status: 'delivered', attempt_count: 1 });
}

describe.each(['auto', 'batch'])('in the %s lane, no attempt is used and a metric tells', (lane) => {
  test('while the egress proxy turns the sender away', async () => {
    let status = 407;
    const proxy = await startProxy(() => status);
    stack = await startStack({ env: { HOOKWRIGHT_LANE: lane, HOOKWRIGHT_PROXY_URL: proxy.url } });
    const endpoint = await stack.register((await receive()).url, { max_retries: 1 });
    await expectPutOff('proxy', endpoint, () => (status = 200)).finally(proxy.close);
  });

  test("while an endpoint's seal does not open", async () => {
    stack = await startStack({ env: { HOOKWRIGHT_LANE: lane } });
    const endpoint = await stack.register((await receive()).url, { max_retries: 1 });
    const reverseSeal = () => stack.sql('UPDATE hookwright.webhook_endpoints SET sealed = reverse(sealed)');
    await reverseSeal();
    await expectPutOff('seal', endpoint, reverseSeal);
  });
});
