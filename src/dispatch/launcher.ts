import type { Assignments } from '../activities/assignments.js';
import type { Attempt } from '../activities/attempt.js';
import type { Batch } from '../activities/batch.js';
import type { HeldAttempts } from '../activities/held-attempts.js';
import type { Lease } from '../activities/outcome.js';
import type { Starter } from './starter.js';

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

  /** Hands a lease to the workflow that is waiting for it. */
  assign(attempt: Attempt): Lease {
    const lease = { id: attempt.grant.delivery_id, token: attempt.token };
    this.parts.attempts.set(lease, attempt);
    this.underWay.add(attempt);
    return lease;
  }

  async launch(attempt: Attempt) {
    const lease = this.assign(attempt);
    await this.settle(this.parts.starter.startDelivery(lease, attempt.grant), lease, [attempt], this.parts.attempts);
    this.parts.onStarted();
  }

  launchBatch(batch: Batch, attempts: Attempt[], token: string): Promise<boolean> {
    const lease = { id: batch.id, token };
    this.parts.batches.set(lease, batch);
    return this.settle(this.parts.starter.startBatch(lease), lease, attempts, this.parts.batches);
  }

  /** Resolves to whether the workflow runs on this worker. */
  private async settle<Work extends object>(
    start: Promise<boolean>,
    lease: Lease,
    attempts: Attempt[],
    assignments: Assignments<Work>,
  ) {
    const asked = { since: performance.now() };
    this.unanswered.add(asked);
    try {
      if (await start.finally(() => this.unanswered.delete(asked))) return true;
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
