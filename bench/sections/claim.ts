import assert from 'node:assert/strict';
import { openDatabase } from '../../src/store/database.js';
import { vacuumQueue } from '../../src/store/upkeep.js';
import type { Lab } from '../harness/lab.js';
import { figure, median, printTable, ratioBeside } from '../harness/report.js';
import { interleave } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { USUAL } from '../workload.js';
import { medianOf, spreadOf } from './tables.js';
import { installService } from './trials.js';

const SAMPLES = 21;
const WANTED = 10;
const claimOf = (most: number) => `SELECT hookwright.claim(md5(random()::text), ${most}, 100000) -> 'grants' AS grants`;

const CASES = [
  { rows: 1000, idleEndpoints: 0 },
  { rows: 1_000_000, idleEndpoints: 0 },
  { rows: 1000, idleEndpoints: 100_000 },
];

/** The claim never reads an event, so these deliveries have none. */
const ENQUEUE = `SELECT cardinality(enqueue(ARRAY(
  SELECT (new_id('evt', clock()), e.id, e.tenant, 'order.created', 1, NULL, 'original', NULL, clock())::new_delivery
  FROM generate_series(1, $1::int), LATERAL (SELECT id, tenant FROM webhook_endpoints OFFSET 0) e)))`;

/** Copies of a registered endpoint, each in a tenant that gets no events. */
const COPY_ENDPOINTS = `
  WITH made AS (
    INSERT INTO webhook_endpoints
    SELECT copy.* FROM (SELECT e FROM webhook_endpoints e LIMIT 1) original, generate_series(1, $1::int) n,
      jsonb_populate_record(e, jsonb_build_object('id', new_id('ep', clock()), 'tenant', 'idle-' || n)) copy
    RETURNING id, tenant
  ), subscribed AS (INSERT INTO subscriptions SELECT tenant, '*', id FROM made)
  INSERT INTO endpoint_states (endpoint_id, tenant_hash) SELECT id, hashtext(tenant) FROM made`;

async function claimTrial(trial: Trial, rows: number, idleEndpoints: number) {
  const { db } = trial;
  await installService(trial, 'batch');
  await db.query('SET search_path = hookwright');
  await db.query(ENQUEUE, [Math.ceil(rows / USUAL.tenants)]);
  await db.query(COPY_ENDPOINTS, [idleEndpoints]);
  await trial.settle();
  const upkeep = openDatabase(trial.databaseUrl, 1);
  trial.defer(upkeep.close);

  const granted = async (most: number) => (await db.query(claimOf(most))).rows[0].grants.length;
  const leases = async () => (await db.query('SELECT count(*)::int FROM leases')).rows[0].count;
  async function sample() {
    await vacuumQueue(upkeep);
    const plans = [];
    while (plans.length < SAMPLES) {
      plans.push(
        (await db.query(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ${claimOf(WANTED)}`)).rows[0]['QUERY PLAN'][0].Plan,
      );
    }
    return {
      buffers: median(plans.map((plan) => plan['Shared Hit Blocks'] + plan['Shared Read Blocks'])),
      ms: median(plans.map((plan) => plan['Actual Total Time'])),
    };
  }

  const warmUp = await granted(WANTED);
  const busy = await sample();
  const leasesEach = ((await leases()) - warmUp) / SAMPLES;
  while ((await granted(1000)) > 0);
  const full = await leases();
  const idle = await sample();
  assert.equal(await leases(), full, 'A poll that should have been idle granted leases.');
  return { claim: busy.buffers, claimMs: busy.ms, leasesEach, idle: idle.buffers, idleMs: idle.ms };
}

export async function claim(lab: Lab) {
  console.log(`
Shared buffers that one call of the claim reads, as the median of ${SAMPLES} calls. A poll is idle once every endpoint is at
its limit or has nothing left. One round unless --rounds is given. A deeper index costs a little more, so the target is 1.5x.`);
  const entries = CASES.map(({ rows, idleEndpoints }) => {
    const [waiting, idle] = [Math.max(1000, lab.scaled(rows)), lab.scaled(idleEndpoints)];
    return {
      contender: 'batch' as const,
      variant: `${figure(waiting)} rows waiting, ${figure(USUAL.tenants + idle)} endpoints`,
      run: (trial: Trial) => claimTrial(trial, waiting, idle),
    };
  });
  const outcomes = await interleave(lab, entries, 1);
  printTable(
    outcomes.map((outcome, index) => {
      const growth = (field: 'idle' | 'claim') =>
        index > 0 ? ratioBeside(medianOf(outcome, field) / medianOf(outcomes[0], field), '', { most: 1.5 }) : '';
      return {
        case: outcome.variant ?? '',
        'idle poll': spreadOf(outcome, 'idle'),
        'idle ratio': growth('idle'),
        'idle ms': spreadOf(outcome, 'idleMs'),
        [`claim of ${WANTED}`]: spreadOf(outcome, 'claim'),
        'claim ratio': growth('claim'),
        'claim ms': spreadOf(outcome, 'claimMs'),
        'leases a claim': spreadOf(outcome, 'leasesEach'),
      };
    }),
  );
}
