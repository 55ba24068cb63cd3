import { readFile } from 'node:fs/promises';
import { Logger, runMigrations } from 'graphile-worker';
import { freePort } from '../../src/dev/free-port.js';
import { benchProgram } from '../harness/child.js';
import { PUBLISH_ONE, publishStatement } from '../programs/home-made.js';
import { BACKLOG_ROWS, backlogSteps, ENDPOINT_CONCURRENCY, type Workload } from '../workload.js';
import { connectToService, countDeliveries, type Install, type Service } from './contender.js';

const TUNING = { concurrency: 300, pool: 16, localQueue: 2000, batchDelayMs: 20 };
/** Enough jobs at once that receivers which take 200 ms leave the CPU as the limit. */
const SLOW_RECEIVER_JOBS = 1500;

export type QueueTuning = typeof TUNING;

function tuningFor({ behaviour, ordered }: Workload, endpoints: number): QueueTuning {
  // With the local queue on, the receiver sees jobs of one named queue out of order.
  if (ordered) return { ...TUNING, localQueue: -1, batchDelayMs: -1, concurrency: TUNING.pool };
  if (endpoints === 1) return { ...TUNING, concurrency: ENDPOINT_CONCURRENCY };
  return behaviour === 'slow' ? { ...TUNING, concurrency: SLOW_RECEIVER_JOBS } : TUNING;
}

export const installQueue: Install<Service> = async (trial, endpoints, workload) => {
  const { databaseUrl, db } = trial;
  await runMigrations({ connectionString: databaseUrl, logger: new Logger(() => () => undefined) });
  await db.query(await readFile(new URL('../programs/home-made.sql', import.meta.url), 'utf8'));
  await db.query(
    `INSERT INTO endpoints (tenant, url, secret, ordered)
     SELECT tenant, url, secret, ordered FROM json_populate_recordset(NULL::endpoints, $1)`,
    [JSON.stringify(endpoints)],
  );
  const spawn = (port: number, role?: 'api') =>
    trial.spawn(benchProgram('queue', { databaseUrl, port, role, ...tuningFor(workload, endpoints.length) }));

  return {
    async serve(role) {
      const port = await freePort();
      return connectToService(trial, spawn(port, role), port);
    },
    work: async () => spawn(await freePort()),
    async load(backlog) {
      for (const values of backlogSteps(backlog)) await db.query(publishStatement(BACKLOG_ROWS), values);
    },
    count: (status) => countDeliveries(trial, 'deliveries', status),
    publishSql: PUBLISH_ONE,
  };
};
