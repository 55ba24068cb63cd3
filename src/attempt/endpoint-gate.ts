/** A worker prefetches what an endpoint takes in this long, which covers a record and the next claim. */
const PREFETCH_MS = 100;
/** No request starts after a longer wait here, so a pause, edit or cancel is not much later to take effect. */
const MAX_WAIT_MS = 500;

/**
 * Keeps this worker's requests to one endpoint within its concurrency. The claim grants no more than that, so attempts
 * wait here only if they were prefetched.
 */
export class EndpointGate {
  concurrency = 0;
  private readonly inside = new Set<object>();
  private readonly line = new Map<object, { until: number; answer: (admitted: boolean) => void }>();
  /** A count that decays over PREFETCH_MS. */
  private successes = { count: 0, at: 0 };

  /** How many leases to claim beyond the concurrency. None, unless claims would be what holds the endpoint back. */
  get prefetch(): number {
    const recent = Math.floor(this.recentSuccesses(performance.now()));
    return recent > this.concurrency ? recent : 0;
  }

  get waiting(): number {
    return this.line.size;
  }

  /** False if the attempt is to give its lease back. Either way, it must `leave`. */
  enter(attempt: object): true | Promise<boolean> {
    if (this.line.size === 0 && this.admit(attempt)) return true;
    return new Promise((answer) => this.line.set(attempt, { until: performance.now() + MAX_WAIT_MS, answer }));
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
    for (const waiter of this.line.values()) waiter.until = 0;
    this.successes.count = 0;
  }

  /** Lets in those that can go now, and turns away those that have waited too long. */
  advance() {
    for (const [attempt, { until, answer }] of this.line) {
      const inTime = performance.now() < until;
      if (inTime && !this.admit(attempt)) break;
      this.line.delete(attempt);
      answer(inTime);
    }
  }

  private admit(attempt: object): boolean {
    const hasRoom = this.inside.size < this.concurrency;
    if (hasRoom) this.inside.add(attempt);
    return hasRoom;
  }

  private recentSuccesses(now: number): number {
    return this.successes.count * Math.exp((this.successes.at - now) / PREFETCH_MS);
  }
}
