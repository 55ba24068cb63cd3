/** Holds up to `burst` tokens, and gains `perSecond`. It starts full. */
export class TokenBucket {
  private level: number;
  private filledAt = performance.now();

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.level = burst;
  }

  /** Below zero after a charge that it could not cover. */
  get tokens(): number {
    const now = performance.now();
    this.level = Math.min(this.burst, this.level + ((now - this.filledAt) / 1000) * this.perSecond);
    this.filledAt = now;
    return this.level;
  }

  /** Takes a token if there is one, counting those that it may borrow. */
  take(credit: number): boolean {
    const hasOne = this.tokens + credit >= 1;
    if (hasOne) this.level--;
    return hasOne;
  }

  /** Takes tokens whether or not it has them. The debt is at most one burst. */
  charge(count: number) {
    this.level = Math.max(-this.burst, this.tokens - count);
  }
}
