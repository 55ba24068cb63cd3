import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import pg from 'pg';
import { publishWithTemporal } from '../../src/client/temporal.js';
import { freePort } from '../../src/dev/free-port.js';
import { HOOKWRIGHT } from '../contenders/hookwright.js';
import { installService, type ServiceName } from '../contenders/index.js';
import type { Child } from '../harness/child.js';
import type { Lab } from '../harness/lab.js';
import { closedLoop, publisher } from '../harness/load.js';
import { measure } from '../harness/meter.js';
import { printTable } from '../harness/report.js';
import { entriesFor, interleave } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { EVENT_TYPE, eventSource, USUAL, type Post, type Workload } from '../workload.js';
import { printLatencies, printRates, ratiosIn, spreadOf } from './tables.js';
import { audit, CLIENTS, drainTrial, received, sampleLatency, WARM_UP_SHARE } from './trials.js';

const BOTH: ServiceName[] = ['hookwright', 'queue'];
const SQL_CONNECTIONS = 16;
const SQL_EVENTS = 20_000;
const WORKFLOWS = 700;
const SMALL_TENANT = { perSecond: 50, seconds: 1, othersBacklog: 100_000 };

const DRAINS: Record<string, Partial<Workload> & { size: number }> = {
  HTTPS: { https: true, size: 60_000 },
  'receivers that take 200 ms': { behaviour: 'slow', size: 50_000 },
  '10,000 endpoints': { tenants: 10_000, size: 50_000 },
  'each event to 1,000 endpoints': { tenants: 1, endpointsPerTenant: 1000, size: 60_000 },
  '100-byte payloads': { payloadBytes: 100, size: 60_000 },
  '20 KB payloads': { payloadBytes: 20 * 1024, size: 20_000 },
  '1 MB payloads': { payloadBytes: 1_000_000, size: 600 },
  'ordered endpoints': { ordered: true, size: 9000 },
};

interface Publishing {
  child: Child;
  post: Post;
  clients: number;
  size: number;
  /** Waits until this many events in all have got as far as the trial follows them. */
  arrived?: (events: number) => Promise<unknown>;
}

/** Publishes as fast as the clients can. The warm-up has arrived in full before the clock starts. */
async function measurePublishing(trial: Trial, { child, post, clients, size, arrived }: Publishing) {
  const publish = publisher(post);
  const warmUp = Math.ceil(size * WARM_UP_SHARE);
  await closedLoop(clients, warmUp, () => publish());
  await arrived?.(warmUp);
  await trial.settle();
  return measure(trial, child, async () => {
    await closedLoop(clients, size - warmUp, () => publish());
    await arrived?.(size);
    return size - warmUp;
  });
}

async function sqlPublishTrial(trial: Trial, name: ServiceName) {
  const service = await installService(trial, name);
  const { child } = await service.serve('api');
  const pool = new pg.Pool({ connectionString: trial.databaseUrl, max: SQL_CONNECTIONS }).on('error', () => undefined);
  trial.defer(() => pool.end());
  const post: Post = ({ tenant, payload }) =>
    pool.query({ name: 'publish', text: service.publishSql, values: [tenant, EVENT_TYPE, payload] });
  const size = trial.lab.scaled(SQL_EVENTS);
  const result = await measurePublishing(trial, { child, size, post, clients: SQL_CONNECTIONS });
  assert.equal(await service.count('pending'), size, 'It did not store one delivery for each event.');
  return result;
}

async function publishEventTrial(trial: Trial, name: ServiceName) {
  const service = await installService(trial, name);
  const { child } = await service.serve();
  const connection = await Connection.connect({ address: await trial.temporalAddress() });
  trial.defer(() => connection.close());
  const client = new Client({ connection });
  const post: Post = ({ tenant, payload }) =>
    publishWithTemporal(client, { tenant, event_type: EVENT_TYPE, payload_json: payload });
  const size = trial.lab.scaled(WORKFLOWS);
  const result = await measurePublishing(trial, {
    child,
    size,
    post,
    clients: CLIENTS,
    arrived: (goal) => received(trial, goal),
  });
  await audit(trial, service);
  return result;
}

async function smallTenantTrial(trial: Trial, name: ServiceName) {
  const service = await installService(trial, name);
  const events = trial.lab.scaled(SMALL_TENANT.othersBacklog);
  await service.load({ ...USUAL, events, firstTenant: 1, tenants: USUAL.tenants - 1 });
  await trial.settle();
  const publish = publisher((await service.serve()).post, eventSource({ tenants: 1 }));
  await received(trial, Math.ceil(events * WARM_UP_SHARE));
  const latency = await sampleLatency(trial, SMALL_TENANT.perSecond, SMALL_TENANT.seconds, publish);
  await audit(trial, service);
  return latency;
}

async function devTrial(trial: Trial) {
  async function secondsToReady() {
    const port = await freePort();
    const from = performance.now();
    const args = [HOOKWRIGHT, 'dev', '--no-demo', '--port', `${port}`, '--data-dir', join(trial.folder, 'dev')];
    const child = trial.spawn({ name: 'dev', args });
    await trial.connect(port);
    const seconds = (performance.now() - from) / 1000;
    await child.stop('SIGTERM');
    return seconds;
  }
  return { first: await secondsToReady(), again: await secondsToReady() };
}

export async function loads(lab: Lab) {
  console.log(`
These are drains, but for SQL publish (stored, from ${SQL_CONNECTIONS} connections) and publishEvent (to the receiver).
queue gets more jobs at once for slow receivers, and for ordered endpoints a named queue each, without the local queue.`);
  const againstQueue = { hookwright: { queue: {} } };
  const rates = await interleave(lab, [
    ...Object.entries(DRAINS).flatMap(([variant, { size, ...workload }]) =>
      entriesFor(variant, BOTH, (trial, name) =>
        drainTrial(trial, name, { size, workload: { ...USUAL, ...workload } }),
      ),
    ),
    ...entriesFor('SQL publish', BOTH, sqlPublishTrial),
    ...entriesFor('publishEvent', ['hookwright'], publishEventTrial),
  ]);
  printRates(rates, ratiosIn(rates, 'perSecond', againstQueue));

  const waits = await interleave(lab, entriesFor('a small tenant while 99 others drain', BOTH, smallTenantTrial));
  printLatencies(waits, ratiosIn(waits, 'p99', againstQueue));

  printTable(
    (await interleave(lab, entriesFor('the start of dev', ['hookwright'], devTrial))).map((outcome) => ({
      'seconds until ready': '`hookwright dev --no-demo`',
      'first start': spreadOf(outcome, 'first'),
      'with its data': spreadOf(outcome, 'again'),
    })),
  );
}
