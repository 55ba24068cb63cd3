import { readdir, readFile } from 'node:fs/promises';
import pg from 'pg';
import { VERSION } from '../version.js';
import type { Database } from './database.js';

const FOLDER = new URL('../../db/', import.meta.url);

const migrationFiles = async () => (await readdir(FOLDER)).filter((name) => name.endsWith('.sql')).sort();

async function connect(url: string): Promise<pg.Client> {
  try {
    const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 5000 }).on('error', () => undefined);
    await client.connect();
    return client;
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    throw new Error(`DATABASE_URL does not lead to a database: ${message || String(code)}`, { cause: error });
  }
}

/**
 * Applies what is missing, all or nothing, and returns how many files that was. A migration that older code
 * cannot run on raises `oldest_release`; any other lets an upgrade roll.
 */
export async function migrate(url: string): Promise<number> {
  const client = await connect(url);
  try {
    await client.query(`BEGIN; SELECT pg_advisory_xact_lock(hashtext('hookwright migrations'));
      DO $$ BEGIN
        IF current_setting('server_version_num')::int < 140000 OR getdatabaseencoding() <> 'UTF8' THEN
          RAISE 'DATABASE_URL must lead to a UTF8 database on Postgres 14 or later.';
        END IF;
        IF to_regnamespace('hookwright') IS NULL THEN CREATE SCHEMA hookwright; END IF;
        IF to_regclass('hookwright.schema_version') IS NULL THEN
          CREATE TABLE hookwright.schema_version AS SELECT 0 AS migrations, '0.1.0' AS oldest_release;
        END IF;
      END $$;
      SET LOCAL search_path = hookwright`);
    const { rows } = await client.query<{ migrations: number }>('SELECT migrations FROM schema_version');
    const missing = (await migrationFiles()).slice(rows[0]?.migrations);
    for (const name of missing) await client.query(await readFile(new URL(name, FOLDER), 'utf8'));
    if (missing.length > 0) {
      await client.query('CALL pin_functions()');
      await client.query('UPDATE schema_version SET migrations = migrations + $1', [missing.length]);
    }
    await client.query('COMMIT');
    return missing.length;
  } finally {
    await client.end();
  }
}

export type SchemaState = { ok: true; migrations: number } | { ok: false; message: string };

export async function schemaState(db: Database): Promise<SchemaState> {
  const exists = await db.value<boolean>(`SELECT to_regclass('hookwright.schema_version') IS NOT NULL`);
  const [schema] = exists
    ? await db.rows<{ migrations: number; oldest_release: string }>('SELECT * FROM hookwright.schema_version')
    : [];
  if (!schema || schema.migrations < (await migrationFiles()).length) {
    return { ok: false, message: 'The database is not migrated. Run `hookwright migrate`.' };
  }
  if (VERSION.localeCompare(schema.oldest_release, 'en', { numeric: true }) < 0) {
    const message = `The database needs Hookwright ${schema.oldest_release} or later, and this is ${VERSION}. Upgrade it.`;
    return { ok: false, message };
  }
  return { ok: true, migrations: schema.migrations };
}
