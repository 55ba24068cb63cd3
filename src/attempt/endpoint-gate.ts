import type { Lease } from '../store/leases.js';
import { TokenBucket } from './token-bucket.js';

/** A worker prefetches what an endpoint takes in this long, which covers a record and the next claim. */
const PREFETCH_MS = 100;
/** No request starts after a longer wait, so a pause, edit or cancel is never later than this to take effect. */
const MAX_WAIT_MS = 500;
/** As in `pace_from` in SQL. */
const CATCH_UP_SECONDS = 0.05;

/**
 * Keeps this worker's requests to one endpoint within its concurrency and rate. The claim has granted no more than
 * those allow, so attempts rarely wait here: only when they were prefetched, or bunched by a stall since their claim.
 */
export class EndpointGate {
  private concurrency = 0;
  private rate?: TokenBucket;
  private rateTimer?: NodeJS.Timeout;
  private readonly inside = new Set<object>();
  private readonly line = new Map<object, { until: number; answer: (admitted: boolean) => void }>();
  /** A count that decays over PREFETCH_MS. */
  private successes = { count: 0, at: 0 };

  setLimits({ concurrency, spacing_seconds }: Lease) {
    this.concurrency = concurrency;
    const perSecond = spacing_seconds === null ? undefined : 1 / spacing_seconds;
    if (perSecond === this.rate?.perSecond) return;
    this.rate = perSecond === undefined ? undefined : new TokenBucket(perSecond, 1 + perSecond * CATCH_UP_SECONDS);
  }

  /** How many leases to claim beyond the concurrency. None, unless claims would be what holds the endpoint back. */
  get prefetch(): number {
    const recent = Math.floor(this.recentSuccesses(performance.now()));
    return recent > this.concurrency ? recent : 0;
  }

  get waiting(): number {
    return this.line.size;
  }

  /** Whether its past requests no longer bear on the next. */
  get rested(): boolean {
    return this.prefetch === 0 && (this.rate?.tokens ?? 1) >= 1;
  }

  /** False if the attempt is to give its lease back. Either way, it must `leave`. */
  enter(attempt: object): true | Promise<boolean> {
    if (this.line.size === 0 && this.admit(attempt)) return true;
    return new Promise((answer) => {
      this.line.set(attempt, { until: performance.now() + MAX_WAIT_MS, answer });
      this.advance();
    });
  }

  leave(attempt: object) {
    this.line.get(attempt)?.answer(false);
    this.line.delete(attempt);
    this.inside.delete(attempt);
    this.advance();
  }

  noteSuccess() {
    const at = performance.now();
    this.successes = { count: this.recentSuccesses(at) + 1, at };
  }

  /** What was prefetched goes back to the claim, which knows whether to slow down or stop. */
  noteFailure() {
    if (this.prefetch > 0) for (const waiter of this.line.values()) waiter.until = 0;
    this.successes.count = 0;
  }

  /** Lets in those that can go now, and turns away those that have waited too long. */
  advance() {
    if (this.line.size === 0) return;
    for (const [attempt, { until, answer }] of this.line) {
      const inTime = performance.now() < until;
      if (inTime && !this.admit(attempt)) break;
      this.line.delete(attempt);
      answer(inTime);
    }
    clearTimeout(this.rateTimer);
    if (this.rate && this.line.size > 0 && this.inside.size < this.concurrency) {
      this.rateTimer = setTimeout(() => this.advance(), ((1 - this.rate.tokens) / this.rate.perSecond) * 1000);
    }
  }

  private admit(attempt: object): boolean {
    const hasRoom = this.inside.size < this.concurrency && (this.rate?.take() ?? true);
    if (hasRoom) this.inside.add(attempt);
    return hasRoom;
  }

  private recentSuccesses(now: number): number {
    return this.successes.count * Math.exp((this.successes.at - now) / PREFETCH_MS);
  }
}
