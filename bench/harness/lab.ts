import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { startTemporal } from '../../src/dev/temporal-server.js';
import { makeCertificates } from '../../test/support/certificates.js';
import { startPostgres } from '../../test/support/postgres-server.js';
import { until } from '../../test/support/wait.js';
import type { Options } from '../options.js';
import { benchProgram, startChild } from './child.js';

const POSTGRES = { shared_buffers: '1GB', max_wal_size: '8GB', checkpoint_timeout: '30min', max_connections: 300 };
const PROFILING = {
  shared_preload_libraries: 'pg_stat_statements',
  'pg_stat_statements.track': 'all',
  track_functions: 'pl',
};

export type Lab = Awaited<ReturnType<typeof startLab>>;

/** What all trials share: one Postgres server and one receiver. Neither outlives this process. */
export async function startLab(options: Options, interrupted: AbortSignal) {
  const temporal = await startTemporal();
  await temporal.stop();

  const folder = await mkdtemp(join(tmpdir(), 'hookwright-bench-'));
  const postgres = await startPostgres({ fsync: true, settings: { ...POSTGRES, ...(options.profile && PROFILING) } });
  const admin = new pg.Client(postgres.url);
  await admin.connect();
  const { rows } = await admin.query('SHOW server_version');

  const { ca, valid } = makeCertificates();
  const caFile = join(folder, 'ca.pem');
  await writeFile(caFile, ca);
  const broken = new AbortController();
  const receiver = startChild(benchProgram('receiver', valid), folder, (error) => broken.abort(error));
  const origins = await until(() => receiver.ask<{ http: string; https: string }>('origins'));

  return {
    options,
    signal: AbortSignal.any([interrupted, broken.signal]),
    folder,
    caFile,
    postgres,
    admin,
    receiver,
    origins,
    servers:
      `Postgres ${rows[0].server_version}, fsync on, ${POSTGRES.shared_buffers} of shared buffers. ` +
      `Temporal ${temporal.version}, its development server on SQLite in memory. ` +
      'Each trial has a new database, and a new Temporal, Redis or RabbitMQ.',
    failures: [] as string[],
    /** Events a second, once `race` has measured it. */
    fasterPeerFlood: NaN,
    scaled: (size: number) => Math.ceil(size * options.scale),
    async stop() {
      await Promise.all([receiver.stop(), admin.end()]);
      await Promise.all([postgres.stop(), rm(folder, { recursive: true, force: true })]);
    },
  };
}
