import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { ActiveAttempts } from '../attempt/active-attempts.js';
import type { Attempt } from '../attempt/attempt.js';
import type { LeaseRef } from '../attempt/outcome.js';
import type { Database } from '../store/database.js';
import { adoptLease, offerLease } from '../store/leases.js';
import type { Starter } from './starter.js';

/** Longer than any lease. */
const KEPT_MS = 120_000;
/** An offer is made once the start has returned, which may be a moment after the workflow looks for it. */
const ADOPTION_PAUSES_MS = [0, 20, 100, 400];

const keyOf = ({ id, token }: LeaseRef) => `${id} ${token}`;

export interface OwnWorkflowsParts {
  db: Database;
  workerId: string;
  active: ActiveAttempts;
  starter: Starter;
}

/** Starts a `deliverWebhook` for an attempt, and finds the attempt again for that workflow's steps. */
export class OwnWorkflows {
  private readonly assigned = new LRUCache<string, Attempt>({ ttl: KEPT_MS, max: 20_000 });
  private readonly started = new Set<Attempt>();

  constructor(private readonly parts: OwnWorkflowsParts) {}

  /** How many workflows have been started here and have not reached their first step, or have just failed to. */
  get starting(): number {
    for (const attempt of this.started)
      if (!attempt.is('leased') && !attempt.is('faulted')) this.started.delete(attempt);
    return this.started.size;
  }

  /** For a workflow that is running already, and has asked for its retry. */
  assign(attempt: Attempt): LeaseRef {
    const ref = { id: attempt.lease.delivery_id, token: attempt.lease.token };
    this.assigned.set(keyOf(ref), attempt);
    return ref;
  }

  /** Throws if Temporal refuses or is slow. The attempt is then the caller's again. */
  async start(attempt: Attempt) {
    const { db, active, starter } = this.parts;
    const ref = this.assign(attempt);
    this.started.add(attempt);
    const eager = await starter.startDelivery(ref, attempt.lease).catch((error: unknown) => {
      if (!attempt.is('leased')) return true;
      this.assigned.delete(keyOf(ref));
      throw error;
    });
    if (eager || !attempt.is('leased')) return;

    this.assigned.delete(keyOf(ref));
    this.started.delete(attempt);
    active.remove(attempt);
    // If Postgres does not answer, the offer may stand. The lease is then left to be adopted or to expire.
    if (!(await offerLease(db, ref.id, ref.token).catch(() => true))) attempt.giveBack();
  }

  find(ref: LeaseRef): Attempt | undefined {
    return this.assigned.get(keyOf(ref));
  }

  /** Takes over the lease of a workflow that another worker has started, if that has offered it. */
  async adopt(ref: LeaseRef): Promise<Attempt | undefined> {
    const { db, workerId, active } = this.parts;
    for (const pause of ADOPTION_PAUSES_MS) {
      await sleep(pause);
      const lease = await adoptLease(db, ref.id, ref.token, workerId);
      if (!lease) continue;
      const [attempt] = await active.add([lease]);
      if (attempt) this.assign(attempt);
      return attempt;
    }
    return undefined;
  }
}
