import { sql } from '../deploy/harness.js';

const SCHEMA = `'hookwright'::regnamespace`;

/** Each gives rows with a unique `name`, and nothing that depends on an oid or on a column's position. */
const QUERIES = {
  relations: `SELECT relname AS name, relkind, relpersistence, relacl::text, pg_get_userbyid(relowner) AS owner,
      ARRAY(SELECT unnest(reloptions) ORDER BY 1) AS options, pg_get_partkeydef(oid) AS partition_key,
      pg_get_expr(relpartbound, oid) AS partition_bound, pg_get_viewdef(oid) AS view
    FROM pg_class WHERE relnamespace = ${SCHEMA}`,
  // Of tables and of composite types.
  columns: `SELECT relname || '.' || attname AS name, format_type(atttypid, atttypmod) AS type, attnotnull,
      attcollation::regcollation::text, attidentity, attgenerated, attstorage, attcompression,
      pg_get_expr(adbin, adrelid) AS default
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE relnamespace = ${SCHEMA} AND relkind NOT IN ('i', 'I') AND attnum > 0 AND NOT attisdropped`,
  indexes: `SELECT relname AS name, pg_get_indexdef(oid) AS definition, indisvalid
    FROM pg_index JOIN pg_class ON oid = indexrelid WHERE relnamespace = ${SCHEMA}`,
  constraints: `SELECT conrelid::regclass || '.' || conname AS name, pg_get_constraintdef(oid) AS definition
    FROM pg_constraint WHERE connamespace = ${SCHEMA}`,
  // A definition holds the routine's body and its settings.
  routines: `SELECT oid::regprocedure::text AS name, pg_get_functiondef(oid) AS definition, proacl::text,
      pg_get_userbyid(proowner) AS owner
    FROM pg_proc WHERE pronamespace = ${SCHEMA}`,
};

/** What Postgres knows of the schema `hookwright`, keyed so that a difference names its object. */
export async function readCatalog(url: string) {
  const catalog: Record<string, unknown> = {};
  for (const [kind, query] of Object.entries(QUERIES)) {
    const rows = await sql(url, query);
    if (rows.length === 0) throw new Error(`The schema has no ${kind}.`);
    for (const { name, ...facts } of rows) catalog[`${kind}: ${name}`] = facts;
  }
  return catalog;
}
