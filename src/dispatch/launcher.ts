import type { Assignments } from '../activities/assignments.js';
import type { Attempt } from '../activities/attempt.js';
import type { Batch } from '../activities/batch.js';
import type { HeldAttempts } from '../activities/held-attempts.js';
import type { Lease } from '../activities/outcome.js';
import { goesFirst, type Pacer } from '../activities/pacer.js';
import type { Starter } from './starter.js';

/** Workflows on their way to a send, for backlogs and for the rest. More would only queue for the CPU. */
const MOST_STARTING = 12;
const SLOW_START_MS = 500;

export interface LauncherParts {
  held: HeldAttempts;
  pacer: Pacer;
  attempts: Assignments<Attempt>;
  batches: Assignments<Batch>;
  starter: Starter;
  onStarted: () => void;
}

/** Gives claimed attempts their workflows. */
export class Launcher {
  private failure?: Error;
  private readonly underWay = new Set<Attempt>();
  /** Starts that Temporal has not answered yet, oldest first. */
  private readonly unanswered = new Set<{ since: number }>();

  constructor(private readonly parts: LauncherParts) {}

  /** How many more attempts may get a workflow of their own now, given that `awake` already have one waiting. */
  room(awake: number): { most: number; mostBacklog: number } {
    // What was claimed while Temporal stalls would all go at once afterwards, past any rate limit.
    const [oldest] = this.unanswered;
    if (oldest && performance.now() - oldest.since > SLOW_START_MS) return { most: 0, mostBacklog: 0 };

    return { most: awake + this.free(false), mostBacklog: Math.min(this.free(true), this.parts.pacer.roomForStarts) };
  }

  /** After a start has failed, throws until Temporal answers again, and then once more with the start's error. */
  async reportFailure() {
    const { failure } = this;
    if (!failure) return;
    await this.parts.starter.prepare();
    this.failure = undefined;
    throw failure;
  }

  /** Hands a lease to the workflow that is waiting for it. */
  assign(attempt: Attempt): Lease {
    const lease = { id: attempt.grant.delivery_id, token: attempt.token };
    this.parts.attempts.set(lease, attempt);
    this.underWay.add(attempt);
    return lease;
  }

  async launch(attempt: Attempt) {
    const { pacer, starter, attempts, onStarted } = this.parts;
    const { grant } = attempt;
    const lease = this.assign(attempt);
    if (goesFirst(grant)) pacer.putFirst(attempt.untilSent());
    if (grant.backlog) await pacer.turn('start');
    if (!attempt.dropped) await this.settle(starter.startDelivery(lease, grant), lease, [attempt], attempts);
    onStarted();
  }

  launchBatch(batch: Batch, attempts: Attempt[], token: string): Promise<boolean> {
    const lease = { id: batch.id, token };
    this.parts.batches.set(lease, batch);
    return this.settle(this.parts.starter.startBatch(lease), lease, attempts, this.parts.batches);
  }

  private free(backlog: boolean): number {
    let free = MOST_STARTING;
    for (const attempt of this.underWay) {
      if (attempt.answer ?? attempt.dropped) this.underWay.delete(attempt);
      // One that waits for DNS uses no CPU, and names that hang must not hold up the others.
      else if (attempt.grant.backlog === backlog && !attempt.resolving) free--;
    }
    // Waiting for a third to be free makes for fewer, larger claims.
    return free < MOST_STARTING / 3 ? 0 : free;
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
      this.failure = error as Error;
      await this.parts.held.release(attempts.filter(({ begun }) => !begun));
    }
    return false;
  }
}
