import { randomBytes } from 'node:crypto';
import type { Attempt } from '../activities/attempt.js';
import type { HeldAttempts } from '../activities/held-attempts.js';
import type { Lease } from '../activities/outcome.js';
import type { Pacer } from '../activities/pacer.js';
import type { Log } from '../log.js';
import type { Database } from '../store/database.js';
import { claim, type Claim, type Grant } from '../store/leases.js';
import type { Alarm } from './alarm.js';
import type { BatchLane } from './batch-lane.js';
import type { Launcher } from './launcher.js';

const MOST_IN_BATCH_CLAIM = 1000;
const LEAST_TURNS = 16;
/** A smaller claim has taken all that could go. Whatever changes that rings the alarm. */
const CLAIM_AGAIN_FROM = 16;
/** Polling starts briskly after any work, and slows down while there is none. */
const POLL_MS = { least: 5, most: 50 };
const PAUSE_AFTER_FAULT_MS = 500;
const STALLED_AFTER_MS = 15_000;

export interface DispatcherParts {
  db: Database;
  held: HeldAttempts;
  launcher: Launcher;
  pacer: Pacer;
  alarm: Alarm;
  log: Log;
  /** Absent in the workflow lane. */
  batchLane?: BatchLane;
  capacity: number;
}

interface Timer {
  attempts: number;
  answer: (lease: Lease | null) => void;
}

/** Claims what is due, within this worker's free slots, and has a workflow run each. */
export class Dispatcher {
  private timers = new Map<string, Timer>();
  private stopped = false;
  private lastRoundAt = performance.now();
  private sweptAt = 0;
  private leasesPerTurn = 1;
  private fault?: string;

  constructor(private readonly parts: DispatcherParts) {}

  get working(): boolean {
    return this.fault === undefined && performance.now() - this.lastRoundAt < STALLED_AFTER_MS;
  }

  /** A woken workflow's retry joins the next claim. Null leaves the delivery to a later one, and a new run. */
  claimRetry(deliveryId: string, attempts: number): Promise<Lease | null> {
    if (this.stopped) return Promise.resolve(null);
    return new Promise((answer) => {
      this.timers.get(deliveryId)?.answer(null);
      this.timers.set(deliveryId, { attempts, answer });
      this.parts.alarm.ring();
    });
  }

  async run() {
    const { alarm, log } = this.parts;
    let pause = POLL_MS.least;
    while (!this.stopped) {
      try {
        const claimed = await this.round();
        if (this.fault !== undefined) log.info('dispatching again');
        this.fault = undefined;
        this.lastRoundAt = performance.now();
        pause = claimed > 0 ? POLL_MS.least : Math.min(pause * 2, POLL_MS.most);
        if (claimed < CLAIM_AGAIN_FROM) await alarm.wait(pause);
      } catch (error) {
        if (this.fault !== (error as Error).message) log.error({ err: error }, 'cannot dispatch; retrying');
        this.fault = (error as Error).message;
        await alarm.wait(PAUSE_AFTER_FAULT_MS, { deaf: true });
      }
    }
    this.parts.batchLane?.close();
    for (const { answer } of this.timers.values()) answer(null);
  }

  stop() {
    this.stopped = true;
    this.parts.alarm.ring();
  }

  /** Returns how many leases it claimed. */
  private async round(): Promise<number> {
    const { db, held, launcher, pacer, batchLane, capacity, alarm } = this.parts;
    alarm.reset();
    const batch = batchLane?.current();
    await this.releaseLate();
    await launcher.reportFailure();
    // What was sent during an outage is recorded first, or its expired lease would be claimed and sent again.
    if (held.unrecorded > 0) throw new Error('Attempts are waiting for Postgres to record them.');

    const timers = new Map(this.timers);
    const wanted = this.wanted(timers.size);
    if (wanted.most === 0 && wanted.mostBacklog === 0) return 0;

    const token = randomBytes(9).toString('base64url');
    const claimedAt = performance.now();
    const claimed = await claim(db, {
      ...wanted,
      token,
      batchId: batch?.id,
      // A workflow that is waiting to end still has its slot in Temporal's worker.
      free: capacity - held.slots - pacer.waitingToEnd,
      held: held.slotsByTenant,
      timers: timers.size > 0 ? Object.fromEntries([...timers].map(([id, { attempts }]) => [id, attempts])) : undefined,
      // Full shares for a few endpoints cost Postgres far less than one lease each for many.
      turns: Math.max(LEAST_TURNS, Math.ceil(wanted.most / this.leasesPerTurn / 2)),
    });
    pacer.note(claimed);
    const grants = claimed.grants.sort((a, b) => Number(a.backlog) - Number(b.backlog));
    this.leasesPerTurn = grants.length / new Set(grants.map(({ endpoint_id }) => endpoint_id)).size || 1;

    const isBatched = ({ attempt_count }: Grant) => batch !== undefined && attempt_count === 0;
    const [batched, alone] = [grants.filter(isBatched), grants.filter((grant) => !isBatched(grant))];
    this.runAlone(held.hold(alone, token, claimedAt, true), timers);
    if (batch && batched.length > 0) await batchLane?.send(batch, held.hold(batched, token, claimedAt, false), token);
    return grants.length;
  }

  private wanted(awake: number): Pick<Claim, 'most' | 'mostBacklog' | 'mostRetries'> {
    const { launcher, pacer, batchLane } = this.parts;
    const room = launcher.room(awake);
    if (!batchLane) return room;
    return {
      most: MOST_IN_BATCH_CLAIM,
      mostBacklog: pacer.roomInBatch,
      mostRetries: Math.min(room.most, awake + room.mostBacklog),
    };
  }

  /** Each attempt goes to the workflow whose timer asked for it, or else to a new run. Other timers are refused. */
  private runAlone(attempts: Attempt[], timers: Map<string, Timer>) {
    const { launcher } = this.parts;
    for (const attempt of attempts) {
      const timer = timers.get(attempt.grant.delivery_id);
      if (timer) timer.answer(launcher.assign(attempt));
      else void launcher.launch(attempt);
    }
    for (const [id, timer] of timers) {
      timer.answer(null);
      if (this.timers.get(id) === timer) this.timers.delete(id);
    }
  }

  /** A workflow that was terminated or lost before its send leaves its attempt behind. */
  private async releaseLate() {
    if (performance.now() - this.sweptAt < 1000) return;
    this.sweptAt = performance.now();
    await this.parts.held.release([...this.parts.held.all].filter(({ tooLate }) => tooLate));
  }
}
