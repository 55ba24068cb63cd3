import { afterAll, beforeAll, beforeEach, expect, jest, test } from '@jest/globals';
import pg from 'pg';
import { createInbox } from '../../src/receiver/index.js';
import { createDatabase, realPostgres } from '../support/postgres.js';

let database, pool, inbox;

beforeAll(async () => {
  database = await createDatabase();
  pool = new pg.Pool({ connectionString: database.url, max: realPostgres ? 20 : 1 });
  inbox = createInbox(pool);
  await Promise.all([inbox.migrate(), inbox.migrate(), inbox.migrate()]);
  await pool.query('CREATE TABLE work (n serial, id text)');
});

beforeEach(() => pool.query('TRUNCATE work, webhook_inbox, webhook_versions'));

afterAll(async () => {
  await pool.end();
  await database.drop();
});

const handle = ({ id }, transaction) => transaction.query('INSERT INTO work (id) VALUES ($1)', [id]);
const version = ({ payload }) => payload;
const done = async () => (await pool.query('SELECT id FROM work ORDER BY n')).rows.map(({ id }) => id);
const update = (id, version, resource = 'order:1') => ({ id, payload: { resource, version } });

test('twenty copies of one event at once run the handler once', async () => {
  const counted = jest.fn(handle);
  const onEvent = inbox.once({ handle: counted });
  const outcomes = await Promise.all(Array.from({ length: 20 }, () => onEvent({ id: 'evt_1' })));
  expect(outcomes.sort()).toEqual([...Array(19).fill('duplicate'), 'handled']);
  expect(counted).toHaveBeenCalledTimes(1);
  expect(await done()).toEqual(['evt_1']);
});

test('a handler that throws leaves nothing behind, and runs again on the retry', async () => {
  const flaky = jest.fn(handle).mockImplementationOnce(async (...args) => {
    await handle(...args);
    throw new Error('half done');
  });
  const onEvent = inbox.once({ handle: flaky });
  await expect(onEvent({ id: 'evt_1' })).rejects.toThrow('half done');
  expect(await done()).toEqual([]);
  expect(await onEvent({ id: 'evt_1' })).toBe('handled');
  expect(await done()).toEqual(['evt_1']);
});

test('a handler that swallows a failed query is not reported as handled', async () => {
  const onEvent = inbox.once({ handle: (_, transaction) => transaction.query('SELECT 1/0').catch(() => {}) });
  await expect(onEvent({ id: 'evt_1' })).rejects.toThrow('Nothing was saved');
});

(realPostgres ? test : test.skip)('a connection lost in mid-handler fails that event alone', async () => {
  async function losesConnection(_, transaction) {
    const ended = new Promise((resolve) => transaction.on('end', resolve));
    await pool.query('SELECT pg_terminate_backend($1)', [transaction.processID]);
    await ended;
  }
  await expect(inbox.once({ handle: losesConnection })({ id: 'evt_1' })).rejects.toThrow('connection error');
  expect(await inbox.once({ handle })({ id: 'evt_1' })).toBe('handled');
});

test('sources keep their ids and versions apart', async () => {
  await inbox.once({ version, handle })(update('evt_1', 9));
  expect(await createInbox(pool, { source: 'other' }).once({ version, handle })(update('evt_1', 1))).toBe('handled');
});

test.each([
  [9, 10],
  [2n ** 63n, 2n ** 63n + 1n],
  [new Date(1000), new Date(1001)],
])('version %p is dropped after %p, but not an equal one or that of another resource', async (older, newer) => {
  const onEvent = inbox.once({ version, handle });
  await onEvent(update('newer', newer));
  expect(await onEvent(update('older', older))).toBe('stale');
  await onEvent(update('equal', newer));
  await onEvent(update('elsewhere', older, 'order:2'));
  expect(await done()).toEqual(['newer', 'equal', 'elsewhere']);
});

test('updates that race are applied in rising order', async () => {
  const onEvent = inbox.once({ version, handle });
  await Promise.all(Array.from({ length: 20 }, (_, n) => (n * 7) % 20).map((n) => onEvent(update(String(n), n))));
  const applied = (await done()).map(Number);
  expect(applied).toEqual(applied.toSorted((a, b) => a - b));
  expect(applied.at(-1)).toBe(19);
});

test.each([undefined, NaN, new Date('junk')])('the version %p is an error, not a value to store', async (value) => {
  await expect(inbox.once({ version, handle })(update('evt_1', value))).rejects.toThrow('version must be');
});

test("a stranger's event is refused, and keeps neither its id nor its version", async () => {
  const refused = inbox.once({ owns: async () => false, version, handle })(update('evt_1', 99));
  await expect(refused).rejects.toMatchObject({ name: 'VerificationError', reason: 'not_owner' });
  expect(await inbox.once({ owns: () => true, version, handle })(update('evt_1', 1))).toBe('handled');
  expect(await done()).toEqual(['evt_1']);
});

test('ids are kept 100 days, and then pruned as new events arrive', async () => {
  await pool.query(`INSERT INTO webhook_inbox VALUES
    ('default', 'kept', now() - interval '99 days'),
    ('default', 'expired', now() - interval '101 days'),
    ('other', 'not ours', now() - interval '101 days')`);
  await inbox.once({ handle })({ id: 'new' });
  const { rows } = await pool.query('SELECT id FROM webhook_inbox ORDER BY received_at DESC');
  expect(rows.map(({ id }) => id)).toEqual(['new', 'kept', 'not ours']);
});
