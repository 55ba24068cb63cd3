import { readFile, writeFile } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Logger, runMigrations } from 'graphile-worker';
import { freePort } from '../../src/dev/free-port.js';
import { benchProgram, type Child } from '../harness/child.js';
import type { Trial } from '../harness/trial.js';
import { PUBLISH_ONE, publishStatement, storeStatement } from '../programs/home-made.js';
import { BACKLOG_ROWS, backlogSteps, type Backlog, type Endpoint } from '../workload.js';
import { countDeliveries, type Install, type Sender, type Service } from './contender.js';

/** Enough jobs at once that receivers which take 200 ms leave the CPU as the limit. */
const SLOW_RECEIVER_JOBS = 1500;

async function createTables(trial: Trial, endpoints: Endpoint[], loadStatement: string) {
  await trial.db.query(await readFile(new URL('../programs/home-made.sql', import.meta.url), 'utf8'));
  await trial.db.query(
    `INSERT INTO endpoints (tenant, url, secret, ordered)
     SELECT tenant, url, secret, ordered FROM json_populate_recordset(NULL::endpoints, $1)`,
    [JSON.stringify(endpoints)],
  );
  return {
    async load(backlog: Backlog) {
      for (const values of backlogSteps(backlog)) await trial.db.query(loadStatement, values);
    },
    count: (status: string) => countDeliveries(trial, 'deliveries', status),
  };
}

async function temporalSettings(trial: Trial) {
  const codePath = join(trial.lab.folder, 'workflows.js');
  if (!existsSync(codePath)) {
    const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
    const workflowsPath = fileURLToPath(new URL('../programs/workflows.ts', import.meta.url));
    await writeFile(codePath, (await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') })).code);
  }
  return { codePath, address: await trial.temporalAddress() };
}

export const installQueue: Install<Service> = async (trial, endpoints, { behaviour, ordered }) => {
  const { databaseUrl } = trial;
  await runMigrations({ connectionString: databaseUrl, logger: new Logger(() => () => undefined) });
  const tuning = {
    ...trial.lab.options.queue,
    ...(behaviour === 'slow' && { concurrency: SLOW_RECEIVER_JOBS }),
    // With the local queue on, the receiver sees jobs of one named queue out of order.
    ...(ordered && { localQueue: -1, batchDelayMs: -1, concurrency: trial.lab.options.queue.pool }),
  };

  async function spawn(role?: 'api') {
    const port = await freePort();
    return { port, child: trial.spawn(benchProgram('queue', { databaseUrl, port, role, ...tuning })) };
  }

  return {
    ...(await createTables(trial, endpoints, publishStatement(BACKLOG_ROWS))),
    work: async () => (await spawn()).child,
    async serve(role) {
      const { port, child } = await spawn(role);
      return { child, api: await trial.connect(port) };
    },
    publishSql: PUBLISH_ONE,
  };
};

export const installTextbook: Install<Sender> = async (trial, endpoints) => ({
  ...(await createTables(trial, endpoints, `${storeStatement(BACKLOG_ROWS)} SELECT`)),
  work: async () =>
    trial.spawn(benchProgram('textbook', { ...(await temporalSettings(trial)), databaseUrl: trial.databaseUrl })),
});

export const installEmptyWorkflow: Install<Sender> = async (trial) => {
  let workflows = 0;
  let child: Child | undefined;
  return {
    load: async ({ events }) => void (workflows += events),
    work: async () =>
      (child = trial.spawn(benchProgram('empty-workflow', { ...(await temporalSettings(trial)), workflows }))),
    progress: async () => (await child?.ask<number | undefined>('completed')) ?? 0,
  };
};

export const installNoStorage: Install<Sender> = async (trial, endpoints, { payloadBytes }) => {
  let deliveries = 0;
  return {
    load: async ({ events }) => void (deliveries += events),
    work: async () => trial.spawn(benchProgram('no-storage', { endpoints, payloadBytes, deliveries })),
  };
};
