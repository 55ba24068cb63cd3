import { randomUUID } from 'node:crypto';
import type { Attempt } from './attempt.js';
import type { BatchResult } from './outcome.js';

/**
 * The first attempts of one `deliverBatch` workflow. It stays open for later claims while its activity runs,
 * and each attempt goes at its own pace, so a slow receiver holds up no other.
 */
export class Batch {
  readonly id = `batch_${randomUUID()}`;
  private readonly result: BatchResult = { delivered: 0, retrying: 0, failed: 0, unsent: 0 };
  private waiting: Attempt[] | undefined = [];
  /** One for each attempt under way, and one until the batch is closed. */
  private unfinished = 1;
  private finish: () => void = () => undefined;
  private readonly finished = new Promise<void>((resolve) => (this.finish = resolve));

  constructor(private readonly release: (attempt: Attempt) => Promise<void>) {}

  get running(): boolean {
    return this.waiting === undefined;
  }

  add(attempts: Attempt[]) {
    this.unfinished += attempts.length;
    if (this.waiting) this.waiting.push(...attempts);
    else for (const attempt of attempts) void this.make(attempt);
  }

  /** Call it once, after the last `add`. */
  close() {
    this.finishOne();
  }

  async run(): Promise<BatchResult> {
    const waiting = this.waiting ?? [];
    this.waiting = undefined;
    for (const attempt of waiting) void this.make(attempt);
    await this.finished;
    return this.result;
  }

  private async make(attempt: Attempt) {
    if ((await attempt.validate()) === 'passed' && attempt.sign() === 'signed') void attempt.send();
    const outcome = await (attempt.outcome ?? this.release(attempt));
    this.result[outcome?.status ?? 'unsent']++;
    this.finishOne();
  }

  private finishOne() {
    if (--this.unfinished === 0) this.finish();
  }
}
