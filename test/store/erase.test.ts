import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openDatabase } from '../../src/store/database.js';
import { pruneHistory } from '../../src/store/upkeep.js';
import { receiversPerTest } from '../support/receivers.js';
import { startStack, type Stack } from '../support/stack.js';
import { until } from '../support/wait.js';

const receive = receiversPerTest();
let stack: Stack;
beforeAll(async () => {
  stack = await startStack();
});
afterAll(() => stack.stop());

const statusOf = async (path: string, key?: string) => (await stack.request('GET', path, undefined, { key })).status;
const count = async (table: string, where: string, value: string) =>
  Number((await stack.sql(`SELECT count(*) FROM hookwright.${table} WHERE ${where} = $1`, [value]))[0].count);

async function delivered() {
  const endpoint = await stack.register((await receive()).url);
  const event = await stack.publish(endpoint);
  return { endpoint, event, delivery: await stack.delivery(event.deliveries[0].id) };
}

/** An endpoint that is paused with this many deliveries pending. */
async function backlog(size: number) {
  const endpoint = await stack.register((await receive()).url);
  await stack.sql(`SELECT count(hookwright.publish('a', '1', '${endpoint.tenant}')) FROM generate_series(1, ${size});
    UPDATE hookwright.webhook_endpoints SET active = false WHERE id = '${endpoint.id}'`);
  return endpoint;
}

test('erasing an event removes its deliveries and attempts, and no others', async () => {
  const [erased, kept] = [await delivered(), await delivered()];
  expect((await stack.request('DELETE', `/events/${erased.event.id}`)).status).toBe(202);

  expect(await statusOf(`/events/${erased.event.id}`)).toBe(404);
  expect(await statusOf(`/deliveries/${erased.delivery.id}`)).toBe(404);
  expect(await count('webhook_attempts', 'delivery_id', erased.delivery.id)).toBe(0);
  expect(await count('webhook_attempts', 'delivery_id', kept.delivery.id)).toBe(1);
});

test("erasing a tenant ends its endpoints and keys at once, then its history, and no one else's", async () => {
  const kept = await delivered();
  const { id, tenant } = await backlog(2500);
  const { key } = (await stack.request('POST', '/api-keys', { role: 'support', tenant })).body;
  expect((await stack.request('DELETE', `/tenants/${tenant}`)).status).toBe(202);

  expect([await statusOf(`/endpoints/${id}`), await statusOf('/events', key)]).toEqual([404, 401]);
  const later = await stack.publish({ tenant });
  await until(async () => (await count('erasures', 'tenant', tenant)) === 0);
  expect(await count('webhook_deliveries', 'tenant', tenant)).toBe(0);
  expect((await stack.request('GET', `/events?tenant=${tenant}`)).body.data).toMatchObject([{ id: later.id }]);
  expect(await statusOf(`/deliveries/${kept.delivery.id}`)).toBe(200);
});

test('deleting an endpoint fails a large backlog in steps, after it has answered', async () => {
  const { id } = await backlog(1600);
  await stack.request('DELETE', `/endpoints/${id}`);
  await until(async () => (await count('failed_deliveries', 'endpoint_id', id)) === 1600);
  const batches = await stack.sql(
    'SELECT DISTINCT xmin::text FROM hookwright.failed_deliveries WHERE endpoint_id = $1',
    [id],
  );
  expect(batches).toHaveLength(4);
  const [row] = await stack.sql('SELECT * FROM hookwright.webhook_endpoints WHERE id = $1', [id]);
  expect(row).toMatchObject({ sealed: null, secret_hash: null, url: '' });
});

test("retention counts from a delivery's end, expires what is still held, and goes in steps", async () => {
  const old = await delivered();
  const held = await backlog(1200);
  const db = openDatabase(stack.databaseUrl);
  async function pruneAfter(days: number) {
    await db.rows(`CREATE OR REPLACE FUNCTION hookwright.clock() RETURNS timestamptz LANGUAGE sql
      RETURN clock_timestamp() + interval '${days} days'`);
    const steps = [];
    for await (const step of pruneHistory(db, 90)) steps.push(step);
    return steps.length;
  }

  await pruneAfter(89);
  expect(await statusOf(`/deliveries/${old.delivery.id}`)).toBe(200);
  expect(await count('pending_deliveries', 'endpoint_id', held.id)).toBe(1200);

  expect(await pruneAfter(91)).toBeGreaterThanOrEqual(4);
  expect([await statusOf(`/deliveries/${old.delivery.id}`), await statusOf(`/events/${old.event.id}`)]).toEqual([
    404, 404,
  ]);
  expect(await count('webhook_attempts', 'delivery_id', old.delivery.id)).toBe(0);
  expect(await count('failed_deliveries', 'failure_reason', 'expired')).toBe(1200);
  expect(await count('webhook_events', 'tenant', held.tenant)).toBe(1200);

  await pruneAfter(182);
  expect(await count('webhook_events', 'tenant', held.tenant)).toBe(0);
  expect(await statusOf(`/endpoints/${held.id}`)).toBe(200);
  await db.close();
});
