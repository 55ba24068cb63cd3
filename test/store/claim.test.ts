import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { openDatabase, type Database } from '../../src/store/database.js';
import { claim, createRecorder, releaseLeases } from '../../src/store/leases.js';
import { realPostgres } from '../support/postgres.js';
import { startStack, type Stack } from '../support/stack.js';
import { until } from '../support/wait.js';

// No worker runs, so these endpoints are never sent to: the tests claim and record by hand.
const URL = 'http://127.0.0.1:1/';
let stack: Stack;
let db: Database;
beforeAll(async () => {
  stack = await startStack({ roles: ['api'] });
  db = openDatabase(stack.databaseUrl);
});
beforeEach(() =>
  stack.sql(`TRUNCATE hookwright.pending_deliveries, hookwright.leases, hookwright.wakes;
    UPDATE hookwright.endpoint_states SET next_at = NULL, backlogged = false`),
);
afterAll(async () => {
  await db.close();
  await stack.stop();
});

const fill = ({ tenant }, count: number, payload = '1') =>
  db.rows(`SELECT count(hookwright.publish('a', $3, $1)) FROM generate_series(1, $2)`, [tenant, count, payload]);

async function take(most: number, options = {}) {
  const token = randomUUID();
  const { grants } = await claim(db, { token, most, free: 2048, held: new Map(), ...options });
  return grants.map((grant) => ({ ...grant, token }));
}

function record(grants, status_code = 200, retry_seconds?: number) {
  const write = createRecorder(db);
  const error_code = status_code === 200 ? null : 'http_status';
  const facts = { url: URL, started_ms: Date.now(), duration_ms: 1, status_code, error_code, retry_seconds };
  return Promise.all(grants.map((grant) => write({ ...grant, ...facts, number: grant.attempt_count + 1 })));
}

const countBy = (grants, field) =>
  grants.reduce((counts, grant) => ({ ...counts, [grant[field]]: (counts[grant[field]] ?? 0) + 1 }), {});

async function registerMany(count: number) {
  const { tenant } = await stack.register(URL);
  await Promise.all(Array.from({ length: count - 1 }, () => stack.register(URL, { tenant })));
  return { tenant };
}

test('claimers that race never pass max_concurrency or share a delivery', async () => {
  await fill(await stack.register(URL, { max_concurrency: 5 }), 100);
  for (let round = 0; round < 10; round++) {
    const grants = (await Promise.all(Array.from({ length: 8 }, () => take(50)))).flat();
    expect(new Set(grants.map(({ delivery_id }) => delivery_id)).size).toBe(5);
    expect(grants).toHaveLength(5);
    await record(grants);
  }
});

test('endpoints are served in turn', async () => {
  await fill(await registerMany(12), 20);
  const grants = [...(await take(4)), ...(await take(4)), ...(await take(4))];
  expect(Object.values(countBy(grants, 'endpoint_id'))).toEqual(Array(12).fill(1));
});

test("a tenant does not wait behind another's many endpoints", async () => {
  await fill(await registerMany(40), 5);
  await take(4);
  const small = await stack.register(URL);
  await fill(small, 2);
  for (let round = 0; round < 2; round++) expect(countBy(await take(4), 'tenant')[small.tenant]).toBe(1);
});

test('endpoints that hang leave slots for another endpoint of their tenant, and for another tenant', async () => {
  const hanging = await registerMany(10);
  await fill(hanging, 40);
  const held = new Map([[hanging.tenant, 0]]);
  const takeWithin = (capacity: number) => take(48, { free: capacity - held.get(hanging.tenant), held });
  for (let grants; (grants = await takeWithin(100)).length > 0;)
    held.set(hanging.tenant, held.get(hanging.tenant) + grants.length);
  expect(held.get(hanging.tenant)).toBeGreaterThan(50);
  expect(held.get(hanging.tenant)).toBeLessThan(75);

  const newcomers = [await stack.register(URL, hanging), await stack.register(URL)];
  for (const endpoint of newcomers) await fill(endpoint, 1);
  expect(Object.keys(countBy(await takeWithin(100), 'endpoint_id')).sort()).toEqual(newcomers.map(({ id }) => id));
});

test('a claim holds no more retries than asked for, and they keep no first attempt waiting', async () => {
  await fill(await stack.register(URL), 9);
  await record(await take(100), 500, 0);
  await fill(await stack.register(URL), 5);
  expect(countBy(await take(100, { mostRetries: 2 }), 'attempt_count')).toEqual({ 0: 5, 1: 2 });
});

test('an endpoint has a backlog from when over 50 are waiting, until none is', async () => {
  const endpoint = await stack.register(URL);
  async function sent(count: number) {
    await fill(endpoint, count);
    const all = [];
    for (let grants; (grants = await take(20)).length > 0; await record(grants)) all.push(...grants);
    return countBy(all, 'backlog');
  }
  expect(await sent(50)).toEqual({ false: 50 });
  expect(await sent(51)).toEqual({ true: 51 });
  expect(await sent(1)).toEqual({ false: 1 });
});

test('a backlog may grow little by little', async () => {
  const endpoint = await stack.register(URL);
  await fill(endpoint, 30);
  expect(await take(1)).toMatchObject([{ backlog: false }]);
  await fill(endpoint, 30);
  expect(await take(1)).toMatchObject([{ backlog: true }]);
});

test("over 250 deliveries at once to a tenant are backlogs, however few are each endpoint's", async () => {
  const [flooded, busy] = [await registerMany(10), await registerMany(10)];
  await Promise.all([fill(flooded, 26), fill(busy, 25)]);
  const tenantsOf = async (most, mostBacklog) => Object.keys(countBy(await take(most, { mostBacklog }), 'tenant'));
  expect(await tenantsOf(20, 0)).toEqual([busy.tenant]);
  expect(await tenantsOf(0, 20)).toEqual([flooded.tenant]);
});

test("backlogs get only what is asked for them, and take none of the others' turns", async () => {
  await fill(await registerMany(8), 60);
  expect(await take(12, { mostBacklog: 0 })).toEqual([]);
  await fill(await stack.register(URL), 3);
  expect(countBy(await take(1, { mostBacklog: 0 }), 'backlog')).toEqual({ false: 1 });
  expect(countBy(await take(1, { mostBacklog: 4 }), 'backlog')).toEqual({ false: 1, true: 4 });
  expect(countBy(await take(0, { mostBacklog: 4 }), 'backlog')).toEqual({ true: 4 });
});

test('with one turn in each claim, the tenant that has waited longest is not passed over for good', async () => {
  for (let tenants = 0; tenants < 3; tenants++) await fill(await stack.register(URL, { max_concurrency: 100 }), 100);
  const grants = [];
  while (grants.length < 40) grants.push(...(await take(0, { mostBacklog: 1 })));
  expect(Object.keys(countBy(grants, 'tenant'))).toHaveLength(3);
});

test('a claim tells once how many deliveries have joined backlogs', async () => {
  const joined = async () =>
    (await claim(db, { token: 't', most: 10, mostBacklog: 0, free: 2048, held: new Map() })).joined_backlogs;
  const flooded = await stack.register(URL);
  await fill(flooded, 60);
  expect(await joined()).toBe(0);
  await Promise.all([fill(flooded, 7), fill(flooded, 2), fill(await stack.register(URL), 5)]);
  expect([await joined(), await joined()]).toEqual([9, 0]);
});

test('a batch that would make over 250,000 deliveries is refused, and queues none', async () => {
  const events = Array(1000).fill({ ...(await registerMany(251)), event_type: 'a', payload: 1 });
  const { status, body } = await stack.request('POST', '/events/batch', { events });
  expect([status, body.errors]).toMatchObject([422, [{ field: 'events', code: 'batch_deliveries' }]]);
  expect(await take(10)).toEqual([]);
});

test('large payloads take more slots, so a claim fits in memory', async () => {
  await fill(await stack.register(URL, { max_concurrency: 1000 }), 40, JSON.stringify('x'.repeat(1_000_000)));
  const grants = await take(1000, { free: 1000 });
  expect(grants[0].weight).toBe(31);
  expect(grants.length * 31).toBeLessThanOrEqual(500);
});

test.each([429, 502, 504])('%d halves the concurrency, and successes bring it back', async (status) => {
  await fill(await stack.register(URL, { max_concurrency: 8 }), 200);
  const [first, ...others] = await take(100);
  await releaseLeases(db, first.token, others);
  await record([first], status, 3600);

  const sizes = [];
  while (sizes.length < 8) sizes.push((await record(await take(100))).length);
  expect(sizes[0]).toBe(4);
  expect(sizes).toEqual(sizes.toSorted());
  expect(sizes.at(-1)).toBe(8);
});

test('an expired lease is claimed again using no attempt, and its old holder can no longer write', async () => {
  await fill(await stack.register(URL), 1);
  const stale = await take(10);
  expect(await take(10)).toEqual([]);
  await db.rows(`UPDATE hookwright.leases SET expires_at = now()`);
  await db.rows(`SELECT hookwright.rouse($1)`, [stale[0].endpoint_id]);

  const fresh = await until(() => take(10).then((grants) => grants.length > 0 && grants));
  expect(fresh).toMatchObject([{ delivery_id: stale[0].delivery_id, attempt_count: 0 }]);
  expect(await record(stale, 500, 1)).toEqual([false]);
  expect(await record(fresh)).toEqual([true]);
  expect(await record(fresh)).toEqual([false]);
  const attempts = await stack.request('GET', `/deliveries/${fresh[0].delivery_id}/attempts`);
  expect(attempts.body.data).toMatchObject([{ status_code: 200 }]);
});

(realPostgres ? test : test.skip)('a claim reads about as many buffers with 50,000 waiting as with 100', async () => {
  // One connection, so that the plans made while the tables were tiny are the ones in use later.
  const one = openDatabase(stack.databaseUrl, 1);
  async function buffersOfClaim() {
    const explain = `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT hookwright.claim('t', 10, 2048)`;
    const [{ Plan }] = await one.value(explain);
    return Plan['Shared Hit Blocks'] + Plan['Shared Read Blocks'];
  }
  await one.rows('VACUUM ANALYZE');
  const endpoint = await stack.register(URL, { max_concurrency: 1000 });
  await fill(endpoint, 100);
  await buffersOfClaim();
  const few = await buffersOfClaim();
  await db.rows(
    `SELECT cardinality(hookwright.enqueue(ARRAY(SELECT ('evt_' || n, $1, $2, 'a', 1, NULL, 'original', NULL, now())::hookwright.new_delivery
       FROM generate_series(1, 50000) n)))`,
    [endpoint.id, endpoint.tenant],
  );
  const many = await buffersOfClaim();
  await one.close();
  expect(await db.value('SELECT count(*) FROM hookwright.leases')).toBe(30);
  expect(many).toBeLessThan(few * 1.5);
});
