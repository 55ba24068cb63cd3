import { startTemporal } from '../../src/dev/temporal-server.js';
import { findPostgres } from './postgres-programs.js';
import { startPostgres } from './postgres-server.js';

/** Starts the servers that all test files share, names them in the environment, and returns how to stop them. */
export async function startSharedServers() {
  const ownPostgres = !process.env.TEST_DATABASE_URL && findPostgres() !== undefined;
  const [temporal, postgres] = await Promise.all([
    startTemporal(),
    ownPostgres ? startPostgres({ settings: { max_connections: 300, log_min_error_statement: 'panic' } }) : undefined,
  ]);
  process.env.TEST_TEMPORAL_ADDRESS = temporal.address;
  if (postgres) process.env.TEST_DATABASE_URL = postgres.url;

  return async () => {
    // It holds nothing worth the seconds that an orderly stop can take.
    process.kill(temporal.pid, 'SIGKILL');
    await Promise.all([temporal.stop(), postgres?.stop()]);
  };
}
