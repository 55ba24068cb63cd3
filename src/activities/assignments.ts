import { LRUCache } from 'lru-cache';
import type { Lease } from './outcome.js';

/** Longer than any lease. */
const KEPT_MS = 120_000;

/** Work that the dispatcher has left for the workflows that it starts, found by lease. */
export class Assignments<Work extends object> {
  private readonly kept = new LRUCache<string, Work>({ ttl: KEPT_MS, max: 20_000 });

  set(lease: Lease, work: Work | undefined) {
    this.kept.set(`${lease.id} ${lease.token}`, work);
  }

  get(lease: Lease): Work | undefined {
    return this.kept.get(`${lease.id} ${lease.token}`);
  }
}
