import { LRUCache } from 'lru-cache';
import { TokenBucket } from '../attempt/token-bucket.js';
import type { Lease } from '../store/leases.js';

/** Workflows that may start at once after a quiet spell. */
export const WORKFLOW_BURST = 50;
/** Demand past this many times the rate, or twice the burst, is a flood. */
const FLOOD_FACTOR = 5;
/** An endpoint is quiet if it has a single delivery due, after none for this long. */
const QUIET_MS = 500;
/** Tests, replays and quiet endpoints may borrow this many, since busier endpoints take each token as it comes. */
const CREDIT = 5;

/**
 * Decides which attempts get a workflow of their own, which costs over a hundred times the CPU of sharing one.
 * The budget is a fixed rate: one that followed the load would settle at a full CPU. In a flood the few that it could
 * serve would slow all the rest, so it is then kept for those that someone is likely to look at.
 */
export class WorkflowBudget {
  private readonly workflows: TokenBucket;
  private readonly demand: TokenBucket;
  private readonly recentEndpoints = new LRUCache<string, true>({ ttl: QUIET_MS, max: 10_000 });

  constructor(perSecond: number) {
    this.workflows = new TokenBucket(perSecond, WORKFLOW_BURST);
    this.demand = new TokenBucket(perSecond * FLOOD_FACTOR, 2 * WORKFLOW_BURST);
  }

  /** Picks at most `max` of one claim's leases. */
  choose(leases: Lease[], max: number): Set<Lease> {
    this.demand.charge(leases.length);
    const counts = new Map<string, number>();
    for (const { endpoint_id } of leases) counts.set(endpoint_id, (counts.get(endpoint_id) ?? 0) + 1);
    const isQuiet = ({ endpoint_id, more_due }: Lease) =>
      !more_due && counts.get(endpoint_id) === 1 && !this.recentEndpoints.has(endpoint_id);
    const isWatched = (lease: Lease) => lease.kind === 'test' || lease.kind === 'replay' || isQuiet(lease);

    const chosen = new Set<Lease>();
    const offer = (lease: Lease, credit: number) => {
      if (chosen.size < max && !chosen.has(lease) && this.workflows.take(credit)) chosen.add(lease);
    };
    for (const lease of leases.filter(isWatched)) offer(lease, CREDIT);
    if (this.demand.tokens >= 0) for (const lease of leases) offer(lease, 0);
    for (const id of counts.keys()) this.recentEndpoints.set(id, true);
    return chosen;
  }

  /** A retry stays in the workflow that has timed it, whatever is left. */
  chargeForTimers(count: number) {
    this.workflows.charge(count);
  }

  empty() {
    this.workflows.charge(Math.max(0, this.workflows.tokens + CREDIT));
  }
}
