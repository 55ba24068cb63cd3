import type { Attempt } from '../activities/attempt.js';
import { Batch } from '../activities/batch.js';
import type { HeldAttempts } from '../activities/held-attempts.js';
import type { Launcher } from './launcher.js';

/** One `deliverBatch` takes in new claims for this long, or until none has come for a while. */
const OPEN_MS = 10_000;
const IDLE_MS = 2000;
/** A batch that is still busy this close to its end has the next one started, so that no attempt waits for Temporal. */
const AHEAD_MS = 200;

interface Started {
  batch: Batch;
  closesAt: number;
}

/** Decides which `deliverBatch` a claim's first attempts join. None runs while there is nothing to send. */
export class BatchLane {
  private unstarted?: Batch;
  /** The open batch, and perhaps its successor. */
  private started: Started[] = [];
  private sending?: Promise<void>;
  private lastSentAt = 0;

  constructor(
    private readonly launcher: Launcher,
    private readonly held: HeldAttempts,
  ) {}

  /** The batch for the next claim. */
  current(): Batch {
    this.close(({ closesAt }) => performance.now() > Math.min(closesAt, this.lastSentAt + IDLE_MS));
    return this.started[0]?.batch ?? (this.unstarted ??= new Batch(this.held));
  }

  async send(batch: Batch, attempts: Attempt[], token: string) {
    this.lastSentAt = performance.now();
    const earlier = this.sending;
    const sending = batch.add(attempts);
    const [open, successor] = this.started;
    if (batch !== open?.batch) {
      this.unstarted = undefined;
      await this.start(batch, attempts, token);
      return;
    }
    if (!successor && performance.now() > open.closesAt - AHEAD_MS) void this.start(new Batch(this.held), [], token);
    if (!batch.running) return;
    // The next claim is made while these are sent, but not the one after, which would only queue ahead of newer events.
    this.sending = sending;
    await earlier;
  }

  close(which: (started: Started) => boolean = () => true) {
    for (const started of this.started.filter(which)) {
      started.batch.close();
      this.started = this.started.filter((other) => other !== started);
    }
  }

  private async start(batch: Batch, attempts: Attempt[], token: string) {
    const started = { batch, closesAt: performance.now() + OPEN_MS };
    this.started.push(started);
    const runsHere = await this.launcher.launchBatch(batch, attempts, token);
    if (!runsHere) this.close((each) => each === started);
  }
}
