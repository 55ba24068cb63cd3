import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import pg from 'pg';
import { publishWithTemporal } from '../../src/client/temporal.js';
import { freePort } from '../../src/dev/free-port.js';
import { HOOKWRIGHT } from '../contenders/hookwright.js';
import { SIZES, type ServiceName } from '../contenders/index.js';
import type { Lab } from '../harness/lab.js';
import { eventSource, httpPublisher } from '../harness/load.js';
import { printTable } from '../harness/report.js';
import { interleave, type Entry } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { EVENT_TYPE, USUAL, type Workload } from '../workload.js';
import { printRates, ratiosIn, spreadOf } from './tables.js';
import { audit, drainTrial, flood, installService, received, sampleLatency } from './trials.js';

const ALL: ServiceName[] = ['batch', 'workflow', 'queue'];
const SQL_CONNECTIONS = 16;
const SQL_EVENTS = 9000;
const WORKFLOWS = 700;
/** Each of the others has more waiting than the small tenant sends. */
const LEAST_BACKLOG_EACH = 200;
const SMALL_TENANT = { perSecond: 50, events: 50 };

/** `most` caps a trial's deliveries. */
const DRAINS: Record<string, Partial<Workload> & { most: number }> = {
  HTTPS: { https: true, most: 20_000 },
  'receivers that take 200 ms': { behaviour: 'slow', most: 20_000 },
  'one endpoint': { tenants: 1, most: 15_000 },
  '10,000 endpoints': { tenants: 10_000, most: 20_000 },
  'each event to 1,000 endpoints': { tenants: 1, endpointsPerTenant: 1000, most: 30_000 },
  '100-byte payloads': { payloadBytes: 100, most: 30_000 },
  '20 KB payloads': { payloadBytes: 20 * 1024, most: 12_000 },
  '1 MB payloads': { payloadBytes: 1_000_000, most: 600 },
  '10% of first attempts fail': { behaviour: 'flaky', most: 8000 },
  'ordered endpoints': { ordered: true, most: 9000 },
};

const entriesFor = <Result>(
  variant: string,
  names: ServiceName[],
  run: (trial: Trial, name: ServiceName) => Promise<Result>,
) => names.map((contender): Entry<Result> => ({ contender, variant, run: (trial) => run(trial, contender) }));

async function sqlPublishTrial(trial: Trial, name: ServiceName) {
  const service = await installService(trial, name);
  const { child } = await service.serve('api');
  const pool = new pg.Pool({ connectionString: trial.databaseUrl, max: SQL_CONNECTIONS }).on('error', () => undefined);
  trial.defer(() => pool.end());
  const nextEvent = eventSource();
  function publish() {
    const { tenant, payload } = nextEvent();
    return pool.query({ name: 'publish', text: service.publishSql, values: [tenant, EVENT_TYPE, payload] });
  }
  const size = trial.lab.scaled(SQL_EVENTS);
  const result = await flood(trial, { child, size, publish, clients: SQL_CONNECTIONS });
  assert.equal(await service.count('pending'), size, 'It did not store one delivery for each event.');
  return result;
}

async function publishEventTrial(trial: Trial, name: ServiceName) {
  const service = await installService(trial, name);
  const { child } = await service.serve();
  const connection = await Connection.connect({ address: await trial.temporalAddress() });
  trial.defer(() => connection.close());
  const client = new Client({ connection });
  const nextEvent = eventSource();
  function publish() {
    const { tenant, payload } = nextEvent();
    return publishWithTemporal(client, { tenant, event_type: EVENT_TYPE, payload_json: payload });
  }
  const size = trial.lab.scaled(WORKFLOWS);
  const result = await flood(trial, { child, size, publish, arrived: (goal) => received(trial, goal) });
  await audit(trial, service, size);
  return result;
}

async function smallTenantTrial(trial: Trial, name: ServiceName) {
  const service = await installService(trial, name);
  const events = trial.lab.scaled(SIZES.drain[name]);
  const backlog = Math.max(events, LEAST_BACKLOG_EACH * USUAL.tenants);
  await service.load({ ...USUAL, first: 0, events: backlog, firstTenant: 1, tenants: USUAL.tenants - 1 });
  await trial.settle();
  const { api } = await service.serve();
  await received(trial, Math.ceil(events / 5));
  const publish = httpPublisher(api, eventSource(1));
  const latency = await sampleLatency(trial, SMALL_TENANT.perSecond, trial.lab.scaled(SMALL_TENANT.events), publish);
  await audit(trial, service, 0);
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

export async function untuned(lab: Lab) {
  console.log(`
One round unless --rounds is given. These are drains, but for SQL publish (stored, from ${SQL_CONNECTIONS} connections) and
publishEvent (to the receiver). queue has no limit for each endpoint, where Hookwright keeps to 32 requests at once.
queue gets more jobs at once for slow receivers, and for ordered endpoints a named queue each, without the local queue.
With failures, the time includes the wait before the last retry: about 2 s for Hookwright and 2.7 s for queue.`);
  const entries = [
    ...Object.entries(DRAINS).flatMap(([variant, { most, ...workload }]) =>
      entriesFor(variant, ALL, (trial, name) =>
        drainTrial(trial, name, {
          workload: { ...USUAL, ...workload },
          most: name === 'workflow' ? Math.min(most, WORKFLOWS) : most,
        }),
      ),
    ),
    ...entriesFor('SQL publish', ['batch', 'queue'], sqlPublishTrial),
    ...entriesFor('publishEvent', ['batch', 'workflow'], publishEventTrial),
  ];
  const againstQueue = { batch: { queue: {} }, workflow: { queue: {} } };
  const rates = await interleave(lab, entries, 1);
  printRates(rates, ratiosIn(rates, 'perSecond', againstQueue));

  const waits = await interleave(lab, entriesFor('a small tenant while 99 others drain', ALL, smallTenantTrial), 1);
  const ratioOf = ratiosIn(waits, 'p99', againstQueue);
  printTable(
    waits.map((outcome) => ({
      'publish to receiver': outcome.label,
      'p50 ms': spreadOf(outcome, 'p50'),
      'p99 ms': spreadOf(outcome, 'p99'),
      'ratio of p99': ratioOf(outcome),
    })),
  );

  printTable(
    (await interleave(lab, entriesFor('the start of dev', ['workflow'], devTrial), 1)).map((outcome) => ({
      'seconds until ready': '`hookwright dev --no-demo`',
      'first start': spreadOf(outcome, 'first'),
      'with its data': spreadOf(outcome, 'again'),
    })),
  );
}
