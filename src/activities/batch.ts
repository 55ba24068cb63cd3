import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Attempt } from './attempt.js';
import type { HeldAttempts } from './held-attempts.js';
import type { BatchResult } from './outcome.js';

/** Attempts begun in one turn of the event loop. Answers are read in between, so a few sockets serve a large claim. */
const WAVE = 64;

/**
 * The first attempts of one `deliverBatch` workflow. It stays open for later claims while its activity runs,
 * and each attempt goes at its own pace, so a slow receiver holds up no other.
 */
export class Batch {
  readonly id = `batch_${randomUUID()}`;
  running = false;
  private readonly result: BatchResult = { delivered: 0, retrying: 0, failed: 0, unsent: 0 };
  private readonly started = latch();
  private readonly finished = latch();
  /** One for each attempt that has not ended, and one until the batch is closed. */
  private unfinished = 1;

  constructor(private readonly held: HeldAttempts) {}

  /** Resolves when all of them have begun. */
  async add(attempts: Attempt[]) {
    this.unfinished += attempts.length;
    await Promise.all([this.started.opened, attempts[0]?.loaded]);
    for (const [index, attempt] of attempts.entries()) {
      if (index > 0 && index % WAVE === 0) await nextTurn();
      void this.make(attempt);
    }
  }

  /** Call it once, after the last `add`. */
  close() {
    this.finishOne();
  }

  async run(): Promise<BatchResult> {
    this.running = true;
    this.started.open();
    await this.finished.opened;
    return this.result;
  }

  private async make(attempt: Attempt) {
    if ((await attempt.validate()) === 'passed' && attempt.sign() === 'signed') void attempt.send();
    const outcome = await this.held.finish(attempt);
    this.result[outcome?.status ?? 'unsent']++;
    this.finishOne();
  }

  private finishOne() {
    if (--this.unfinished === 0) this.finished.open();
  }
}

function latch() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}
