import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import pg from 'pg';
import { openDatabase, type Database } from '../../src/store/database.js';
import { claim } from '../../src/store/leases.js';
import { migrate } from '../../src/store/migrations.js';
import { checkSchema } from '../../src/store/schema-state.js';
import { readSqlFiles, SQL_FILES } from '../../src/store/sql-files.js';
import { startHookwright } from '../support/hookwright-process.js';
import { createDatabase, realPostgres } from '../support/postgres.js';
import { requester, testEnvironment } from '../support/stack.js';
import { until } from '../support/wait.js';

let database, folder: string, db: Database;
beforeEach(async () => {
  [database, folder] = await Promise.all([createDatabase(), mkdtemp(join(tmpdir(), 'hookwright-sql-'))]);
  db = openDatabase(database.url);
});
afterEach(async () => {
  await db.close();
  await Promise.all([database.drop(), rm(folder, { recursive: true })]);
});

/** The SQL of another build: this one's, with each file passed through its change. */
async function filesWith(changes: Record<string, (text: string) => string>) {
  await cp(new URL('../../db', import.meta.url), folder, { recursive: true });
  for (const [path, change] of Object.entries(changes)) {
    await writeFile(join(folder, path), change(await readFile(join(folder, path), 'utf8').catch(() => '')));
  }
  return readSqlFiles(pathToFileURL(`${folder}/`));
}

const EXTRA_FUNCTION = { 'functions/extra.sql': () => 'CREATE FUNCTION extra() RETURNS int RETURN 1;' };
const EXTRA_INDEX = {
  'indexes.sql': (text) => `${text}CREATE INDEX CONCURRENTLY extra ON hookwright.webhook_events (ordering_key);`,
};

test('migrations that start together apply each file once', async () => {
  const applied = await Promise.all(Array.from({ length: 4 }, () => migrate(database.url)));
  expect(applied.sort()).toEqual([0, 0, 0, SQL_FILES.migrations.length]);
});

test('a clone with CRLF has the same SQL', async () => {
  const toCrlf = (text) => text.replaceAll('\n', '\r\n');
  expect(await filesWith({ 'migrations/001_tables.sql': toCrlf, 'indexes.sql': toCrlf })).toEqual(SQL_FILES);
});

test('functions are installed whole: a new one appears, and one that is gone from the files is dropped', async () => {
  await migrate(database.url, { files: await filesWith(EXTRA_FUNCTION) });
  expect(await db.value('SELECT hookwright.extra()')).toBe(1);
  await expect(checkSchema(db)).rejects.toThrow(/hookwright migrate/);

  expect(await migrate(database.url)).toBe(0);
  await checkSchema(db);
  await expect(db.value('SELECT hookwright.extra()')).rejects.toThrow(/does not exist/);
});

test('a new column reaches the functions that return whole rows', async () => {
  await migrate(database.url);
  const files = await filesWith({ 'migrations/999_new.sql': () => 'ALTER TABLE webhook_deliveries ADD extra int' });
  expect(await migrate(database.url, { files })).toBe(1);
  expect(await db.rows(`SELECT extra FROM hookwright.due_deliveries('ep', 'epoch', now(), 1)`)).toEqual([]);
  await expect(migrate(database.url)).rejects.toThrow(/has run a migration 999_new\.sql that is not this build's/);
});

test('a migration that was edited after it ran is refused, and one that fails changes nothing', async () => {
  await migrate(database.url);
  const edited = await filesWith({ 'migrations/001_tables.sql': (text) => `${text}-- edited` });
  await expect(migrate(database.url, { files: edited })).rejects.toThrow(/001_tables\.sql/);
  const failing = await filesWith({ 'migrations/999_new.sql': () => 'DROP TABLE wakes; SELECT 1 / 0' });
  await expect(migrate(database.url, { files: failing })).rejects.toThrow(/division by zero/);
  await checkSchema(db);
  expect(await db.rows('TABLE hookwright.wakes')).toEqual([]);
});

test("a newer release's database is refused, and not changed back", async () => {
  await migrate(database.url);
  await db.rows(`UPDATE hookwright.schema_version SET oldest_release = '10.0.0', checksum = 'other'`);
  await expect(migrate(database.url)).rejects.toThrow(/needs Hookwright 10\.0\.0 or later/);
  await expect(checkSchema(db)).rejects.toThrow(/needs Hookwright 10\.0\.0 or later/);
});

test('once other SQL is installed, a running process claims nothing, and stops with a message', async () => {
  const env = testEnvironment(database.url, '127.0.0.1:1');
  const older = await startHookwright(env, { role: 'api' });
  try {
    const request = requester(older.url, env.HOOKWRIGHT_API_KEY);
    await request('POST', '/endpoints', { url: 'http://127.0.0.1:1/', event_type: '*' });
    await request('POST', '/events', { event_type: 'a', payload: 1 });
    const take = () => claim(db, { worker: 'a', max_leases: 1, max_endpoints: 1, free_slots: 100 });

    await migrate(database.url, { files: await filesWith(EXTRA_FUNCTION) });
    expect(await take()).toEqual([]);
    await until(() => older.output().includes("has changed the database's SQL, so this process"));
    expect(await older.terminate()).toBe(1);
    await migrate(database.url);
    expect(await take()).toHaveLength(1);
  } finally {
    await older.kill();
  }
});

(realPostgres ? test : test.skip)(
  'an index is built while publishing goes on, and again if that was cut off',
  async () => {
    await migrate(database.url);
    const files = await filesWith(EXTRA_INDEX);
    const application = new pg.Client(database.url);
    await application.connect();
    // A concurrent build waits for every older snapshot.
    await application.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
    const cutOff = migrate(database.url, { files }).catch((error) => error.message);
    const building = `SELECT pid FROM pg_stat_progress_create_index
    WHERE datname = current_database() AND phase = 'waiting for old snapshots'`;
    const pid = await until(() => db.value(building));
    expect(await db.value(`SELECT hookwright.publish('a', '1')`)).toMatch(/^evt_/);
    await db.rows('SELECT pg_cancel_backend($1)', [pid]);
    expect(await cutOff).toMatch(/canceling statement/);
    await application.end();

    await Promise.all([migrate(database.url, { files }), migrate(database.url, { files })]);
    expect(await db.value(`SELECT indisvalid FROM pg_index WHERE indexrelid = 'hookwright.extra'::regclass`)).toBe(
      true,
    );
  },
);
