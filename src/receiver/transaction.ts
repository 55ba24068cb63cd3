/** The part of a `pg` client that the inbox uses, so that pg's types need not be installed. */
export interface PoolClient {
  query(text: string, values?: unknown[]): Promise<{ rowCount: number | null; command: string }>;
  release(destroy?: boolean): void;
  on(event: 'error', listener: () => void): unknown;
  off(event: 'error', listener: () => void): unknown;
}

export interface Pool<Client extends PoolClient> {
  connect(): Promise<Client>;
  /** Never called. It mirrors pg's second overload, so that TypeScript infers `Client` from the first. */
  connect(callback: never): void;
}

export async function inTransaction<Client extends PoolClient, Result>(
  pool: Pool<Client>,
  work: (transaction: Client) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  let broken = false;
  // With no listener, a connection lost between two queries would end the process.
  const markBroken = () => {
    broken = true;
  };
  client.on('error', markBroken);
  try {
    await client.query('BEGIN');
    const result = await work(client);
    // After a failed statement, Postgres answers COMMIT with a ROLLBACK and no error.
    const { command } = await client.query('COMMIT');
    if (command !== 'COMMIT') throw new Error('Nothing was saved: the handler caught the error of a failed query.');
    return result;
  } catch (error) {
    await client.query('ROLLBACK').catch(markBroken);
    throw error;
  } finally {
    client.off('error', markBroken);
    client.release(broken);
  }
}
