import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Attempt } from '../attempt/attempt.js';
import type { BatchResult, WorkflowRun } from '../attempt/outcome.js';

/** A batch takes in attempts for this long. With the longest attempt, that fits in one workflow task. */
export const OPEN_MS = 10_000;
/** It closes sooner once none has come for this long, so that none runs while there is nothing to send. */
const IDLE_MS = 2000;
/** Attempts begun in one turn of the event loop. Answers are read in between, so a few sockets serve a large claim. */
const WAVE = 32;

/** The attempts of one running `deliverBatch`. Each goes at its own pace, so a slow receiver holds up no other. */
export class Batch {
  readonly closesAt = performance.now() + OPEN_MS;
  /** Resolves once it is closed and all of its attempts have ended. */
  readonly result: Promise<BatchResult>;
  private finish!: (result: BatchResult) => void;
  private readonly counts: BatchResult = { delivered: 0, retrying: 0, failed: 0, unsent: 0 };
  private readonly idleTimer = setTimeout(() => this.close(), IDLE_MS);
  private closed = false;
  private unfinished = 0;

  constructor(readonly run: WorkflowRun) {
    this.result = new Promise((resolve) => (this.finish = resolve));
  }

  get open(): boolean {
    return !this.closed && performance.now() < this.closesAt;
  }

  /** Resolves when all of them have begun. */
  async add(attempts: Attempt[]) {
    this.idleTimer.refresh();
    this.unfinished += attempts.length;
    for (const [index, attempt] of attempts.entries()) {
      if (index > 0 && index % WAVE === 0) await nextTurn();
      void this.make(attempt);
    }
  }

  close() {
    clearTimeout(this.idleTimer);
    this.closed = true;
    if (this.unfinished === 0) this.finish(this.counts);
  }

  private async make(attempt: Attempt) {
    if ((await attempt.validate(this.run)) === 'passed' && attempt.sign() === 'signed') void attempt.send();
    this.counts[(await attempt.outcome)?.status ?? 'unsent']++;
    if (--this.unfinished === 0 && this.closed) this.finish(this.counts);
  }
}
