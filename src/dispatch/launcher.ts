import type { Assignments } from '../activities/assignments.js';
import type { Attempt } from '../activities/attempt.js';
import { Batch } from '../activities/batch.js';
import type { HeldAttempts } from '../activities/held-attempts.js';
import type { Lease } from '../activities/outcome.js';
import type { Starter } from './starter.js';

/** How long one `deliverBatch` takes in new claims. */
const BATCH_OPEN_MS = 2000;
const SLOW_START_MS = 500;

export interface LauncherParts {
  held: HeldAttempts;
  attempts: Assignments<Attempt>;
  batches: Assignments<Batch>;
  starter: Starter;
  onStarted: () => void;
}

/** Gives claimed attempts their workflows. */
export class Launcher {
  /** Why the last start failed. Nothing is claimed until Temporal answers again. */
  failure: unknown;
  private readonly underWay = new Set<Attempt>();
  /** Starts that Temporal has not answered yet, oldest first. */
  private readonly unanswered = new Set<{ since: number }>();
  private next?: Batch;
  private open?: { batch: Batch; closesAt: number };

  constructor(private readonly parts: LauncherParts) {}

  /** Attempts with a workflow of their own that has not reached its send yet. */
  get starting(): number {
    for (const attempt of this.underWay) if (attempt.answer ?? attempt.dropped) this.underWay.delete(attempt);
    return this.underWay.size;
  }

  /** What was claimed while Temporal stalls would all go at once afterwards, past any rate limit. */
  get stalled(): boolean {
    const [oldest] = this.unanswered;
    return oldest !== undefined && performance.now() - oldest.since > SLOW_START_MS;
  }

  /** The batch that the next claim's first attempts join. */
  currentBatch(): Batch {
    if (this.open && performance.now() > this.open.closesAt) this.closeBatch();
    return this.open?.batch ?? (this.next ??= new Batch((attempt) => this.parts.held.release([attempt])));
  }

  closeBatch() {
    this.open?.batch.close();
    this.open = undefined;
  }

  /** Hands a lease to the workflow that is waiting for it. */
  assign(attempt: Attempt): Lease {
    const lease = { id: attempt.grant.delivery_id, token: attempt.token };
    this.parts.attempts.set(lease, attempt);
    this.underWay.add(attempt);
    return lease;
  }

  async launch(attempt: Attempt) {
    const lease = this.assign(attempt);
    const start = this.parts.starter.startDelivery(lease, attempt.grant);
    const asked = { since: performance.now() };
    this.unanswered.add(asked);
    await this.settle(
      start.finally(() => this.unanswered.delete(asked)),
      lease,
      [attempt],
      this.parts.attempts,
    );
    this.parts.onStarted();
  }

  async launchInBatch(batch: Batch, attempts: Attempt[], token: string) {
    batch.add(attempts);
    if (batch === this.open?.batch) return;
    const lease = { id: batch.id, token };
    this.parts.batches.set(lease, batch);
    this.next = undefined;
    this.open = { batch, closesAt: performance.now() + BATCH_OPEN_MS };
    const here = await this.settle(this.parts.starter.startBatch(lease), lease, attempts, this.parts.batches);
    if (!here) this.closeBatch();
  }

  /** Resolves to whether the workflow runs on this worker. */
  private async settle<Work extends object>(
    start: Promise<boolean>,
    lease: Lease,
    attempts: Attempt[],
    assignments: Assignments<Work>,
  ) {
    try {
      if (await start) return true;
      if (attempts.some(({ begun }) => begun)) return true;
      assignments.set(lease, undefined);
      await this.parts.held.offer(lease, attempts);
    } catch (error) {
      this.failure = error;
      await this.parts.held.release(attempts.filter(({ begun }) => !begun));
    }
    return false;
  }
}
