import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { LEASE_MARGIN_MS } from '../src/store/leases.js';
import { until } from '../test/support/wait.js';
import type { Cluster } from './cluster.js';
import type { Ledger } from './ledger.js';
import type { Random } from './random.js';
import { TIMEOUT_SECONDS } from './traffic.js';

type Fault = (cluster: Cluster, ledger: Ledger, random: Random) => Promise<void>;

const downtime = (random: Random) => sleep(random.below(2000));

/** Only the loss of a worker excuses a repeat. Through any other fault, workers remember what they have sent. */
async function noteInterrupted({ pool }: Cluster, ledger: Ledger) {
  const { rows } = await pool.query(`
    SELECT d.id || '/' || d.attempt_count + 1 AS attempt
    FROM hookwright.leases l JOIN hookwright.pending_deliveries d ON d.id = l.delivery_id`);
  ledger.interrupted.push(...rows.map(({ attempt }) => attempt));
}

/** Each does its harm, and returns once what it stopped is running again. */
export const FAULTS: Record<string, Fault> = {
  async 'kill a worker'(cluster, ledger, random) {
    const victim = random.below(2);
    await cluster.workers[victim].kill();
    await noteInterrupted(cluster, ledger);
    cluster.workers[victim] = await cluster.start('worker');
  },

  async 'freeze a worker past its leases'(cluster, ledger, random) {
    const victim = cluster.workers[random.below(2)];
    victim.freeze();
    await noteInterrupted(cluster, ledger);
    await sleep(TIMEOUT_SECONDS * 1000 + LEASE_MARGIN_MS + 500);
    await downtime(random);
    victim.resume();
  },

  async 'kill the API'(cluster) {
    await cluster.api.kill();
    cluster.api = await cluster.start('api', cluster.api.port);
  },

  async 'kill Postgres'({ postgres }, _ledger, random) {
    await postgres.kill();
    await downtime(random);
    await postgres.restart();
  },

  async 'kill Temporal'({ temporal }, _ledger, random) {
    await temporal.kill();
    await downtime(random);
    await temporal.restart();
  },

  async "wipe Temporal's data"({ temporal }) {
    await temporal.wipe();
    await temporal.restart();
  },

  /** Those that are sending and those that are asleep before a retry. */
  async 'terminate workflows'({ temporal, pool }) {
    const connection = await Connection.connect({ address: temporal.address });
    const { workflow } = new Client({ connection });
    await until(
      async () => {
        const { rows } = await pool.query(`
          SELECT workflow_id FROM hookwright.leases
          UNION SELECT workflow_id FROM hookwright.pending_deliveries WHERE workflow_id IS NOT NULL`);
        const ends = await Promise.allSettled(rows.map((row) => workflow.getHandle(row.workflow_id).terminate()));
        return ends.some(({ status }) => status === 'fulfilled');
      },
      { message: 'a running workflow to terminate' },
    ).finally(() => connection.close());
  },
};
