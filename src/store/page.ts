import { SYSTEM_TENANT, type Page } from '../schemas/common.js';
import type { Database } from './database.js';

/** Whose rows a caller may see: one tenant's, or everyone's with or without Hookwright's own. */
export interface Scope {
  tenant: string | undefined;
  system: boolean;
}

export const covers = (scope: Scope, tenant: string) =>
  (scope.tenant ?? tenant) === tenant && (scope.system || tenant !== SYSTEM_TENANT);

export interface Listing {
  table: string;
  /** SQL, in which the row is `t`. */
  columns: string;
  idPrefix: string;
  /** Values for columns that have an index. */
  indexed?: Record<string, string | undefined>;
  conditions?: string[];
  /** An index on one of `conditions` alone gives the order. */
  conditionIsIndexed?: boolean;
}

export interface PageQuery {
  limit: number;
  cursor?: string;
  since?: string;
  until?: string;
}

/** Newest first. Each bound is on the id, so a page is one short walk down an index. */
export async function listPage<Row extends { id: string }>(
  db: Database,
  { table, columns, idPrefix, indexed, conditions = [], conditionIsIndexed }: Listing,
  scope: Scope,
  { limit, cursor, since, until }: PageQuery,
): Promise<Page<Row>> {
  const values: unknown[] = [];
  const bind = (value: unknown) => `$${values.push(value)}`;

  const equalities = Object.entries({ tenant: scope.tenant, ...indexed }).filter(([, value]) => value !== undefined);
  // The collation keeps the planner from walking the primary key past other people's rows.
  const id = equalities.length > 0 || conditionIsIndexed ? 't.id COLLATE "POSIX"' : 't.id';
  const where = [
    ...conditions,
    ...equalities.map(([column, value]) => `t.${column} = ${bind(value)}`),
    !scope.system && scope.tenant === undefined && `t.tenant <> '${SYSTEM_TENANT}'`,
    cursor && `${id} < ${bind(cursor)}`,
    since && `${id} >= hookwright.first_id_at('${idPrefix}', ${bind(since)})`,
    until && `${id} < hookwright.first_id_at('${idPrefix}', ${bind(until)})`,
  ];
  const rows = await db.rows<Row>(
    `SELECT ${columns} FROM hookwright.${table} t WHERE ${where.filter(Boolean).join(' AND ') || 'true'}
     ORDER BY ${id} DESC LIMIT ${bind(limit + 1)}`,
    values,
  );
  const data = rows.slice(0, limit);
  return { data, next_cursor: rows.length > limit ? (data.at(-1)?.id ?? null) : null };
}
