import { setTimeout as sleep } from 'node:timers/promises';
import type { ActiveAttempts } from '../attempt/active-attempts.js';
import type { Attempt } from '../attempt/attempt.js';
import type { LeaseRef } from '../attempt/outcome.js';
import type { Recorder } from '../attempt/recorder.js';
import type { Log } from '../log.js';
import type { Database } from '../store/database.js';
import { claim, type Lease } from '../store/leases.js';
import { within } from '../transport/deadline.js';
import type { Alarm } from './alarm.js';
import type { Launcher } from './launcher.js';
import type { OwnWorkflows } from './own-workflows.js';
import type { Starter } from './starter.js';

/** Polling finds what other processes publish. It starts briskly after any work, and slows down while there is none. */
const POLL_MS = { least: 5, most: 50 };
/**
 * A claim costs Postgres about as much as 100 leases, and each endpoint in it as much as 5. So while events stream in,
 * claims are spaced, and each gathers more. One for fewer leases than `fromLeases` shows that there is no stream.
 */
const CLAIM_GAP = { fromLeases: 16, ms: 20, msPerEndpoint: 0.3 };
/** A claim serves at least this many endpoints, however large their backlogs. */
const MIN_ENDPOINTS = 16;
const PAUSE_AFTER_FAULT_MS = 500;
const STALLED_AFTER_MS = 15_000;

export interface DispatcherParts {
  db: Database;
  workerId: string;
  /** HOOKWRIGHT_MAX_IN_FLIGHT. */
  slots: number;
  active: ActiveAttempts;
  recorder: Recorder;
  launcher: Launcher;
  own: OwnWorkflows;
  starter: Starter;
  alarm: Alarm;
  log: Log;
}

/** A workflow that has woken, and waits for the lease of its retry. */
interface Timer {
  attempts: number;
  answer: (ref: LeaseRef | null) => void;
}

/** Claims what is due, within this worker's free slots, and passes it to the launcher. */
export class Dispatcher {
  private readonly timers = new Map<string, Timer>();
  private stopped = false;
  private lastRoundAt = performance.now();
  private leasesPerEndpoint = 1;
  private fault?: string;

  constructor(private readonly parts: DispatcherParts) {}

  get working(): boolean {
    return this.fault === undefined && performance.now() - this.lastRoundAt < STALLED_AFTER_MS;
  }

  /** A woken workflow's retry joins the next claim. Null leaves the delivery to a later one. */
  claimRetry(deliveryId: string, attempts: number): Promise<LeaseRef | null> {
    if (this.stopped) return Promise.resolve(null);
    return new Promise((answer) => {
      this.timers.get(deliveryId)?.answer(null);
      this.timers.set(deliveryId, { attempts, answer });
      this.parts.alarm.ring();
    });
  }

  async run() {
    const { alarm, starter, recorder, log } = this.parts;
    let pollMs = POLL_MS.least;
    while (!this.stopped) {
      try {
        // A worker that has lost Temporal must not take leases that others could use.
        if (this.fault !== undefined) await starter.ping();
        const from = performance.now();
        const leases = await this.round();
        if (this.fault !== undefined) log.info('dispatching again');
        this.fault = undefined;
        this.lastRoundAt = performance.now();

        const gapMs = from + gapAfter(leases) - performance.now();
        if (gapMs >= 1) {
          await sleep(gapMs);
          // A record and a claim lock the same endpoints, so they are quicker in turn than side by side.
          await within(performance.now() + POLL_MS.most, recorder.flush());
        }
        pollMs = leases.length > 0 ? POLL_MS.least : Math.min(pollMs * 2, POLL_MS.most);
        await alarm.wait(pollMs);
      } catch (error) {
        if (this.fault !== (error as Error).message) log.error({ err: error }, 'cannot dispatch; retrying');
        this.fault = (error as Error).message;
        await sleep(PAUSE_AFTER_FAULT_MS);
      }
    }
    for (const { answer } of this.timers.values()) answer(null);
  }

  stop() {
    this.stopped = true;
    this.parts.alarm.ring();
  }

  private async round(): Promise<Lease[]> {
    const { db, workerId, slots, active, recorder, launcher, own, alarm } = this.parts;
    alarm.reset();
    // What was sent during an outage is recorded first, or its expired lease would be claimed and sent again.
    if (recorder.stalled > 0) throw new Error('Attempts are waiting for Postgres to record them.');

    const timers = new Map(this.timers);
    const room = launcher.room();
    const max_leases = room.max_leases + timers.size;
    if (max_leases <= 0) return [];
    const leases = await claim(db, {
      worker: workerId,
      batch_id: room.batch_id,
      max_leases,
      // As many as would nearly fill the claim, which leaves each room to get more than in the last.
      max_endpoints: Math.min(max_leases, Math.max(MIN_ENDPOINTS, Math.ceil(max_leases / this.leasesPerEndpoint / 1.25))),
      free_slots: slots - active.slots,
      slots_by_tenant: Object.fromEntries(active.slotsByTenant),
      prefetch_by_endpoint: active.prefetchByEndpoint(),
      timers: Object.fromEntries([...timers].map(([id, { attempts }]) => [id, attempts])),
    });
    this.leasesPerEndpoint = leases.length / countEndpoints(leases) || 1;

    const attempts = leases.length > 0 ? await active.add(leases) : [];
    const timerOf = (attempt: Attempt) => timers.get(attempt.lease.delivery_id);
    const resumed = attempts.filter(timerOf);
    for (const attempt of resumed) timerOf(attempt)?.answer(own.assign(attempt));
    for (const [id, timer] of timers) {
      timer.answer(null);
      if (this.timers.get(id) === timer) this.timers.delete(id);
    }
    await launcher.launch(
      attempts.filter((attempt) => !timerOf(attempt)),
      resumed,
    );
    return leases;
  }
}

const countEndpoints = (leases: Lease[]) => new Set(leases.map(({ endpoint_id }) => endpoint_id)).size;

function gapAfter(leases: Lease[]): number {
  const streaming = leases.filter((lease) => !lease.blocks_others);
  if (streaming.length < CLAIM_GAP.fromLeases) return 0;
  return Math.min(CLAIM_GAP.ms + CLAIM_GAP.msPerEndpoint * countEndpoints(streaming), POLL_MS.most);
}
