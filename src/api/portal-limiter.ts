import { LRUCache } from 'lru-cache';
import { LIMITS } from '../schemas/limits.js';
import { Refusal } from '../schemas/problem.js';

const { portalRequestsPerSecond: RATE, portalRequestBurst: BURST } = LIMITS;

/** Counts by tenant, since a customer can hold many portal keys, and in this process alone. Throws past the limit. */
export function createPortalLimiter(): (tenant: string) => void {
  const paidUntil = new LRUCache<string, number>({ max: 10_000 });
  return (tenant) => {
    const now = performance.now() / 1000;
    const until = Math.max(paidUntil.get(tenant) ?? 0, now) + 1 / RATE;
    if (until - now > BURST / RATE) {
      throw new Refusal(429, `Portal keys may make ${RATE} requests a second, in bursts of ${BURST}. Slow down.`);
    }
    paidUntil.set(tenant, until);
  };
}
