import assert from 'node:assert/strict';
import { SIZES, type ServiceName } from '../contenders/index.js';
import type { Lab } from '../harness/lab.js';
import { closedLoop, httpPublisher } from '../harness/load.js';
import { measure } from '../harness/meter.js';
import { figure, printTable } from '../harness/report.js';
import { interleave } from '../harness/rounds.js';
import { runTrial, type Trial } from '../harness/trial.js';
import { CONTENDERS } from '../options.js';
import { costColumns, medianOf, printRates, ratiosIn, spreadOf } from './tables.js';
import { audit, CLIENTS, drainTrial, endToEndTrial, flood, installService, received, sampleLatency } from './trials.js';

const SERVICES = ['batch', 'workflow', 'queue'] as const;
const LATENCY_SECONDS = 4;
const LATENCY_LOAD = 0.8;

export async function drain(lab: Lab) {
  console.log(`
Deliveries a second from a stored backlog, timed without its first 30% and its tail: the median, with the least and the most.
The µs columns are CPU for each delivery, and the RSS is the sender's.`);
  const outcomes = await interleave(
    lab,
    CONTENDERS.map((contender) => ({ contender, run: (trial: Trial) => drainTrial(trial, contender) })),
  );
  printRates(
    outcomes,
    ratiosIn(outcomes, 'perSecond', {
      batch: { queue: { least: 3 }, 'no-storage': {} },
      workflow: { textbook: { least: 4 }, 'empty-workflow': { least: 0.8 } },
    }),
  );
}

export async function endToEnd(lab: Lab) {
  console.log(`\n${CLIENTS} clients call POST /events. The clock runs from the first call to the last arrival.`);
  const outcomes = await interleave(
    lab,
    SERVICES.map((contender) => ({ contender, run: (trial: Trial) => endToEndTrial(trial, contender) })),
  );
  for (const outcome of outcomes) lab.topRates.set(outcome.contender, medianOf(outcome, 'perSecond'));
  printRates(outcomes, ratiosIn(outcomes, 'perSecond', { batch: { queue: { least: 2 } }, workflow: { queue: {} } }));
}

async function latencyTrial(trial: Trial, name: ServiceName, perSecond: number) {
  assert(perSecond > 0, 'The top rate that sets its load could not be measured.');
  const service = await installService(trial, name);
  const { child, api } = await service.serve();
  const publish = httpPublisher(api);
  const [burst, second] = [trial.lab.scaled(perSecond * 2), trial.lab.scaled(perSecond)];
  await closedLoop(CLIENTS, burst, () => publish());
  await received(trial, burst);
  await trial.settle();
  await sampleLatency(trial, perSecond, second, publish);

  const events = second * LATENCY_SECONDS;
  let latency = { p50: NaN, p99: NaN };
  const cost = await measure(trial, child, async () => {
    latency = await sampleLatency(trial, perSecond, events, publish);
    return events;
  });
  await audit(trial, service, burst + second + events);
  return { ...latency, ...cost };
}

export async function latency(lab: Lab) {
  const paceSetter = { batch: 'queue', queue: 'queue', workflow: 'workflow' } as const;
  const chosen = SERVICES.filter((name) => lab.options.only.includes(name));
  for (const name of chosen.map((contender) => paceSetter[contender])) {
    if (lab.topRates.has(name)) continue;
    const top = await runTrial(lab, `top rate: ${name}`, (trial) => endToEndTrial(trial, name));
    lab.topRates.set(name, top?.perSecond ?? NaN);
  }
  const offered = (name: ServiceName) => LATENCY_LOAD * (lab.topRates.get(paceSetter[name]) ?? NaN);

  console.log(`
Milliseconds from when a POST /events was due to its arrival, at a steady ${LATENCY_LOAD * 100}% of queue's end-to-end rate.
The workflow lane gets that share of its own rate instead.`);
  const outcomes = await interleave(
    lab,
    chosen.map((contender) => ({
      contender,
      run: (trial: Trial) => latencyTrial(trial, contender, offered(contender)),
    })),
  );
  const ratioOf = ratiosIn(outcomes, 'p99', { batch: { queue: { most: 0.5 } } });
  printTable(
    outcomes.map((outcome) => ({
      contender: outcome.label,
      'offered a second': figure(offered(outcome.contender as ServiceName)),
      'p50 ms': spreadOf(outcome, 'p50'),
      'p99 ms': spreadOf(outcome, 'p99'),
      'ratio of p99': ratioOf(outcome),
      ...costColumns(outcome),
    })),
  );
}

async function acceptTrial(trial: Trial, name: ServiceName) {
  const service = await installService(trial, name);
  const { child, api } = await service.serve('api');
  const size = trial.lab.scaled(SIZES.accept[name]);
  const publish = httpPublisher(api);
  const result = await flood(trial, { child, size, publish: () => publish() });
  assert.equal(await service.count('pending'), size, 'It did not store one delivery for each accepted event.');
  return result;
}

export async function accept(lab: Lab) {
  console.log(`\n${CLIENTS} clients call POST /events on the API alone, which is the same on both lanes.`);
  const outcomes = await interleave(
    lab,
    (['batch', 'queue'] as const).map((contender) => ({
      contender,
      run: (trial: Trial) => acceptTrial(trial, contender),
    })),
  );
  printRates(outcomes, ratiosIn(outcomes, 'perSecond', { batch: { queue: { least: 2 } } }));
}
