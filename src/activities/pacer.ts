import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../transport/deadline.js';

/** Backlogs run at full speed once no other endpoint has had an event for this long. */
const QUIET_MS = 5000;
/** Between two of a backlog's writes to Temporal. A delivery makes two, so the widest gap is 20 deliveries a second. */
const GAP_MS = { least: 1, most: 25 };
/** The gap settles where one in twenty of the others' deliveries takes over twice as long as the quickest. */
const GAP_FACTOR = { slow: 1.5, quick: 0.98 };
/** An attempt that has not left by now is waiting for DNS, or for an outage to end. */
const MOST_AHEAD_MS = 250;
const MOST_CREDIT = 200;
/** Requests that hung together end together. Such a crowd shrinks the gap, to pass in about this long. */
export const CROWD_MS = 20_000;
/** While a crowd waits to end, one turn in this many is a start. */
const START_EVERY = 5;

/**
 * Keeps backlogs from taking all of the CPU and of Temporal while other endpoints have events.
 * Their workflows then start and end one at a time, and pause while another's is on its way to a send.
 */
export class Pacer {
  gapMs = GAP_MS.most;
  private readonly waiting = { start: [] as (() => void)[], end: [] as (() => void)[] };
  private readonly ahead = new Set<Promise<unknown>>();
  private lastOtherAt = -Infinity;
  private quickestMs = Infinity;
  /** Turns that need no gap. */
  private credit = 0;
  private serving = false;

  constructor(private readonly onRoom: () => void) {}

  get pacing(): boolean {
    return performance.now() - this.lastOtherAt < QUIET_MS;
  }

  count(toDo: 'start' | 'end'): number {
    return this.waiting[toDo].length;
  }

  /** Puts an attempt of an endpoint with no backlog first. `sent` gives its delay in milliseconds. */
  async putFirst(sent: Promise<number>) {
    this.lastOtherAt = performance.now();
    const going = within(this.lastOtherAt + MOST_AHEAD_MS, sent);
    this.ahead.add(going);
    const delayMs = await going;
    this.ahead.delete(going);
    if (delayMs !== undefined) this.adapt(delayMs);
  }

  /** Only catching up is paced: what is still being published goes on top, so that pacing grows no backlog. */
  allow(deliveries: number) {
    this.credit = Math.min(MOST_CREDIT, this.credit + 2 * deliveries);
  }

  /** Waits for the attempts that go first, though not for long, so that they cannot starve a backlog. */
  async giveWay() {
    if (this.ahead.size > 0) await Promise.race([Promise.all(this.ahead), sleep(this.gapMs)]);
  }

  async turn(toDo: 'start' | 'end') {
    if (!this.pacing) return;
    const turn = new Promise<void>((resolve) => this.waiting[toDo].push(resolve));
    if (!this.serving) void this.serve();
    await turn;
  }

  /** Lets all go, for a shutdown. */
  open() {
    this.lastOtherAt = -Infinity;
    for (const go of Object.values(this.waiting).flatMap((line) => line.splice(0))) go();
  }

  private async serve() {
    const { start, end } = this.waiting;
    this.serving = true;
    for (let turn = 1; start.length + end.length > 0; turn++) {
      await this.giveWay();
      const starts = start.length > 0 && (end.length === 0 || turn % START_EVERY === 0);
      (starts ? start : end).shift()?.();
      if (starts && start.length <= 1) this.onRoom();
      await sleep(this.credit > 0 ? 0 : Math.min(this.gapMs, CROWD_MS / end.length));
      this.credit = Math.max(0, this.credit - 1);
    }
    this.serving = false;
  }

  private adapt(delayMs: number) {
    // It creeps up, to forget a lucky one.
    this.quickestMs = Math.min(delayMs, this.quickestMs * 1.001);
    // A delay says something of the gap only while that is what holds a backlog back.
    if (this.count('start') + this.count('end') === 0) return;
    const factor = delayMs > 2 * this.quickestMs ? GAP_FACTOR.slow : GAP_FACTOR.quick;
    this.gapMs = Math.min(GAP_MS.most, Math.max(GAP_MS.least, this.gapMs * factor));
  }
}
