import pg from 'pg';

/** Statements are single, unnamed and hold no session state, so they pass through PgBouncer in transaction mode. */
export interface Database {
  rows<Row>(sql: string, values?: unknown[]): Promise<Row[]>;
  /** The first column of the only row. */
  value<Value>(sql: string, values?: unknown[]): Promise<Value>;
  close(): Promise<void>;
}

/** Postgres could not be reached or could not serve now. The statement may or may not have taken effect. */
export class DatabaseUnavailable extends Error {
  override name = 'DatabaseUnavailable';
}

/** Connection, authentication, missing database, resources, shutdown, read-only standby. */
const UNAVAILABLE = /^(08|28|3D|53|57|58|25006)/;

const { builtins } = pg.types;
const parseTime = pg.types.getTypeParser(builtins.TIMESTAMPTZ) as (text: string) => Date;

export function openDatabase(url: string, connections = 10): Database {
  const types = new pg.TypeOverrides();
  types.setTypeParser(builtins.TIMESTAMPTZ, (text) => parseTime(text).toISOString());
  types.setTypeParser(builtins.INT8, Number);

  const pool = new pg.Pool({
    connectionString: url,
    max: connections,
    types,
    application_name: 'hookwright',
    keepAlive: true,
    connectionTimeoutMillis: 5000,
    query_timeout: 60_000,
    // A connection keeps the plans of the functions that it has run.
    idleTimeoutMillis: 300_000,
  });
  // An idle connection that breaks is dropped from the pool, and the next statement reports any outage.
  pool.on('error', () => undefined);
  pool.on('connect', (client) => client.on('error', () => undefined));

  async function rows<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    let client: pg.PoolClient | undefined;
    try {
      client = await pool.connect();
      const result = await client.query(sql, values);
      client.release();
      return result.rows as Row[];
    } catch (error) {
      const refused = error instanceof pg.DatabaseError && !UNAVAILABLE.test(error.code ?? '');
      client?.release(!refused);
      if (refused) throw error;
      const { message, code } = error as NodeJS.ErrnoException;
      throw new DatabaseUnavailable(`Postgres is unavailable: ${message || String(code)}`, { cause: error });
    }
  }

  return {
    rows,
    async value<Value>(sql: string, values?: unknown[]) {
      const [row = {}] = await rows<object>(sql, values);
      return Object.values(row)[0] as Value;
    },
    close: () => pool.end(),
  };
}
