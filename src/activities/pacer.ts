import { setTimeout as sleep } from 'node:timers/promises';
import type { Claimed, Grant } from '../store/leases.js';
import { within } from '../transport/deadline.js';

/** Backlogs run at full speed once no other endpoint has had an event for this long. */
const QUIET_MS = 5000;
/** An attempt that has not left by now is waiting for DNS, or for an outage to end. */
const MOST_AHEAD_MS = 250;
/** The rate at which deliveries join backlogs is a moving average. Its cap is more than a worker can do. */
const JOINING = { overSeconds: 2, most: 250 };
/** Requests that hung together end together. Such a crowd gets its turns sooner, to pass in about this long. */
export const CROWD_MS = 20_000;
/** While a crowd waits to end, one turn in this many is a start. */
const START_EVERY = 5;
const MOST_STARTS_IN_CLAIM = 4;
/** An event waits for the batched claims before its own to be sent, so those of backlogs are kept small. */
const MOST_BATCHED = 64;

/** The two moments at which a workflow writes to Temporal. */
type Turn = 'start' | 'end';

export const goesFirst = ({ backlog, attempt_count }: Grant) => !backlog && attempt_count === 0;

/**
 * Keeps backlogs from taking all of the CPU and of Temporal while other endpoints have events.
 * Their workflows then start and end one at a time, and pause while another's is on its way to a send.
 */
export class Pacer {
  private readonly lines: Record<Turn, (() => void)[]> = { start: [], end: [] };
  private readonly ahead = new Set<Promise<unknown>>();
  private lastOtherAt = -Infinity;
  private lastBacklogAt = -Infinity;
  private joining = { perSecond: 0, at: 0 };
  private serving = false;

  constructor(
    /** Deliveries a second. */
    private readonly catchUpRate: number,
    private readonly onRoom: () => void,
  ) {}

  get pacing(): boolean {
    return performance.now() - this.lastOtherAt < QUIET_MS;
  }

  /** How many workflows of backlogs may be claimed now. */
  get roomForStarts(): number {
    if (!this.pacing) return Infinity;
    return this.wantsStarts ? MOST_STARTS_IN_CLAIM : 0;
  }

  /** The batch lane's first attempts take no turns, so their claims are spaced instead. Undefined is no limit. */
  get roomInBatch(): number | undefined {
    if (!this.pacing) return undefined;
    return performance.now() - this.lastBacklogAt < this.gapMs / 2 ? 0 : MOST_BATCHED;
  }

  get waitingToEnd(): number {
    return this.lines.end.length;
  }

  /** Has backlogs give way to another endpoint's attempt until it is `sent`. */
  putFirst(sent: Promise<void>) {
    const going: Promise<unknown> = within(performance.now() + MOST_AHEAD_MS, sent).then(() =>
      this.ahead.delete(going),
    );
    this.ahead.add(going);
  }

  /** Only catching up is paced. What is still being published goes on top, so that pacing grows no backlog. */
  note({ grants, joined_backlogs }: Claimed) {
    const at = performance.now();
    if (grants.some(goesFirst)) this.lastOtherAt = at;
    if (grants.some(({ backlog }) => backlog)) this.lastBacklogAt = at;
    const kept = this.joining.perSecond * Math.exp((this.joining.at - at) / 1000 / JOINING.overSeconds);
    this.joining = { perSecond: Math.min(JOINING.most, kept + joined_backlogs / JOINING.overSeconds), at };
  }

  /** Waits for the attempts that go first, though for one gap at most, so that they cannot starve a backlog. */
  async giveWay() {
    if (this.ahead.size > 0) await Promise.race([Promise.all(this.ahead), sleep(this.gapMs)]);
  }

  async turn(to: Turn) {
    if (!this.pacing) return;
    const turn = new Promise<void>((resolve) => this.lines[to].push(resolve));
    if (!this.serving) void this.serve();
    await turn;
  }

  /** Lets all go, for a shutdown. */
  open() {
    this.lastOtherAt = -Infinity;
    for (const go of Object.values(this.lines).flatMap((line) => line.splice(0))) go();
  }

  /** False while there are starts enough to last until the next claim. */
  private get wantsStarts(): boolean {
    return this.lines.start.length <= 1;
  }

  private get gapMs(): number {
    const turnsPerSecond = 2 * (this.catchUpRate + this.joining.perSecond);
    return Math.min(1000 / turnsPerSecond, CROWD_MS / this.waitingToEnd);
  }

  private async serve() {
    const { start, end } = this.lines;
    this.serving = true;
    for (let turn = 1; start.length + end.length > 0; turn++) {
      await this.giveWay();
      const starts = start.length > 0 && (end.length === 0 || turn % START_EVERY === 0);
      (starts ? start : end).shift()?.();
      if (starts && this.wantsStarts) this.onRoom();
      await sleep(this.gapMs);
    }
    this.serving = false;
  }
}
