import { installSender } from '../contenders/index.js';
import type { Lab } from '../harness/lab.js';
import { closedLoopFor, publisher } from '../harness/load.js';
import { measure, type Measurement } from '../harness/meter.js';
import { printTable, ratioBeside } from '../harness/report.js';
import { entriesFor, interleave, type Outcome } from '../harness/rounds.js';
import type { Trial } from '../harness/trial.js';
import { PEERS, type ContenderName } from '../options.js';
import { eventSource, USUAL, type Behaviour } from '../workload.js';
import { costColumns, medianOf, printLatencies, ratiosIn, spreadOf } from './tables.js';
import { audit, CLIENTS, QUIET_PER_SECOND, received, sampleLatency, WARM_UP_SECONDS, warmUp } from './trials.js';

const SECONDS = 20;
const STEADY_RATES = [20, 100, 300];

interface Flood {
  behaviour: Behaviour;
  /** The flood goes to one endpoint, and another tenant's latency is sampled beside it. */
  neighbour?: boolean;
}

const FLOODS: Record<string, Flood> = {
  flood: { behaviour: 'ok' },
  failing: { behaviour: 'flaky' },
  neighbour: { behaviour: 'ok', neighbour: true },
};

async function floodTrial(trial: Trial, name: ContenderName, { behaviour, neighbour }: Flood) {
  const sender = await installSender(trial, name, { ...USUAL, behaviour });
  const { child, post } = await sender.serve();
  const publish = publisher(post, neighbour ? eventSource({ firstTenant: 1, tenants: 1 }) : eventSource());
  const publishQuietly = publisher(post, eventSource({ tenants: 1 }));
  let published = 0;

  async function flood(seconds: number) {
    const events = await closedLoopFor(CLIENTS, seconds * trial.lab.options.scale, () => publish());
    await received(trial, (published += events));
    return events;
  }
  const sample = (seconds: number) => sampleLatency(trial, neighbour ? QUIET_PER_SECOND : 0, seconds, publishQuietly);

  await Promise.all([flood(WARM_UP_SECONDS), sample(WARM_UP_SECONDS)]);
  await trial.settle();
  const [cost, latency] = await Promise.all([measure(trial, child, () => flood(SECONDS)), sample(SECONDS)]);
  await audit(trial, sender);
  return { ...cost, ...latency };
}

async function steadyTrial(trial: Trial, name: ContenderName, perSecond: number) {
  const sender = await installSender(trial, name);
  const { child, post } = await sender.serve();
  const publish = publisher(post);
  await warmUp(trial, perSecond, publish);

  let latency = { p50: NaN, p99: NaN };
  const cost = await measure(trial, child, async () => {
    latency = await sampleLatency(trial, perSecond, SECONDS, publish);
    return trial.lab.scaled(perSecond * SECONDS);
  });
  await audit(trial, sender);
  return { ...cost, ...latency };
}

type FloodOutcome = Outcome<Measurement & { p99: number }>;

/** The median of each peer that finished this case. */
const peerFigures = (outcomes: FloodOutcome[], variant: string | undefined, field: 'perSecond' | 'p99') =>
  outcomes
    .filter((other) => other.variant === variant && PEERS.some((peer) => peer === other.contender))
    .map((peer) => medianOf(peer, field))
    .filter(Number.isFinite);

function againstPeers(outcomes: FloodOutcome[], outcome: FloodOutcome) {
  const rates = peerFigures(outcomes, outcome.variant, 'perSecond');
  const waits = peerFigures(outcomes, outcome.variant, 'p99');
  if (outcome.contender !== 'hookwright' || rates.length === 0) return { rate: '', p99: '' };
  return {
    rate: ratioBeside(medianOf(outcome, 'perSecond') / Math.max(...rates), 'the faster peer', { least: 3 }),
    p99: ratioBeside(medianOf(outcome, 'p99') / Math.min(...waits), 'the better peer', { most: 0.5 }),
  };
}

async function raceFloods(lab: Lab, names: ContenderName[]) {
  const entries = Object.entries(FLOODS).flatMap(([variant, flood]) =>
    entriesFor(variant, names, (trial, name) => floodTrial(trial, name, flood)),
  );
  const outcomes = await interleave(lab, entries);
  const peerFloods = peerFigures(outcomes, 'flood', 'perSecond');
  if (peerFloods.length > 0) lab.fasterPeerFlood = Math.max(...peerFloods);
  printTable(
    outcomes.map((outcome) => ({
      contender: outcome.label,
      'a second': spreadOf(outcome, 'perSecond'),
      ratio: againstPeers(outcomes, outcome).rate,
      "neighbour's p99 ms": spreadOf(outcome, 'p99'),
      'ratio of p99': againstPeers(outcomes, outcome).p99,
      ...costColumns(outcome),
    })),
  );
}

async function raceSteadily(lab: Lab, names: ContenderName[]) {
  const entries = STEADY_RATES.flatMap((perSecond) =>
    entriesFor(`steady ${perSecond}`, names, (trial, name) => steadyTrial(trial, name, perSecond)),
  );
  const outcomes = await interleave(lab, entries);
  const targets = { hookwright: { outpost: { below: 1 } }, batch: { svix: { most: 1 } } };
  printLatencies(outcomes, ratiosIn(outcomes, 'p99', targets), costColumns);
}

export async function race(lab: Lab) {
  const { only, binaries, scale } = lab.options;
  console.log(`
Events go through each sender's own HTTP API, one a request, for ${SECONDS * scale} s after a warm-up. The µs columns are CPU for each delivery.

- flood: ${CLIENTS} clients publish as fast as they can. The rate is from the first publish to the last arrival.
- failing: the same, and 10% of first attempts get a 500. Every sender retries after about 2 s.
- neighbour: the flood goes to one endpoint, while another tenant gets ${QUIET_PER_SECOND} events a second.
- steady: so many events a second, each timed from when it was due to be published to its arrival.`);
  const peers = PEERS.filter((peer) => binaries[peer]);
  await raceFloods(lab, only ?? ['hookwright', ...peers]);
  await raceSteadily(lab, only ?? ['hookwright', 'batch', ...peers]);
}
