import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../log.js';
import type { Metrics } from '../metrics.js';
import { DatabaseUnavailable, type Database } from '../store/database.js';
import { createRecorder, handOverLeases, releaseLeases, type AttemptReport, type Grant } from '../store/leases.js';
import type { Transport } from '../transport/index.js';
import { Attempt, type AttemptContext } from './attempt.js';
import type { LoadMaterials } from './materials.js';
import type { Lease, Outcome } from './outcome.js';

const RECORD_RETRY_MS = 250;
/** A record that nothing waits for lingers this long, to share its commit. */
const GATHER_MS = 15;

export interface HeldAttemptsParts {
  db: Database;
  transport: Transport;
  loadMaterials: LoadMaterials;
  log: Log;
  metrics: Metrics;
  onRoom: () => void;
}

/** The attempts whose leases this worker holds, and the slots that they take. */
export class HeldAttempts implements AttemptContext {
  readonly transport: Transport;
  readonly all = new Set<Attempt>();
  readonly slotsByTenant = new Map<string, number>();
  slots = 0;
  /** Attempts whose record is waiting for Postgres to come back. */
  unrecorded = 0;
  private closed = false;
  private gathering?: Promise<undefined>;
  private readonly write;

  constructor(private readonly parts: HeldAttemptsParts) {
    this.transport = parts.transport;
    this.write = createRecorder(parts.db);
  }

  /**
   * Takes the grants of one claim, and starts to load what they will send. A retry in a backlog is never `timed`:
   * it goes to the back of that backlog, so its timer would only wake a workflow to be refused.
   */
  hold(grants: Grant[], token: string, claimedAt: number, timed: boolean): Attempt[] {
    if (grants.length === 0) return [];
    const loading = this.parts.loadMaterials(grants).catch((error: unknown) => grants.map(() => error as Error));
    return grants.map((grant, index) => {
      const material = loading.then(({ [index]: loaded }) => {
        if (!loaded || 'destination' in loaded) return loaded;
        // The lease is left to expire, so that a lasting fault is not met again in a tight loop.
        this.parts.log.error({ err: loaded, delivery_id: grant.delivery_id }, 'could not prepare an attempt');
        this.forget(attempt);
        return undefined;
      });
      const attempt: Attempt = new Attempt(this, grant, token, claimedAt, timed && !grant.backlog, material);
      this.all.add(attempt);
      this.count(grant, grant.weight);
      return attempt;
    });
  }

  async record(attempt: Attempt, report: AttemptReport): Promise<boolean> {
    this.parts.metrics.attempted(report, attempt.singleTry);
    const { delivery_id, endpoint_id, number, status_code, error_code, duration_ms } = report;
    const { event_id, tenant } = attempt.grant;
    const facts = { delivery_id, event_id, endpoint_id, tenant, attempt: number, status_code, error_code, duration_ms };
    if (error_code) this.parts.log.info(facts, 'attempt failed');
    else this.parts.log.debug(facts, 'delivered');

    if (!attempt.grant.awaited) await (this.gathering ??= sleep(GATHER_MS).then(() => (this.gathering = undefined)));
    let decided: boolean | undefined;
    while (decided === undefined && !this.closed) {
      try {
        decided = await this.write(report);
      } catch (error) {
        const outage = Number(error instanceof DatabaseUnavailable);
        if (!outage) this.parts.log.error({ err: error, delivery_id }, 'could not record an attempt');
        this.unrecorded += outage;
        await sleep(RECORD_RETRY_MS);
        this.unrecorded -= outage;
      }
    }
    this.forget(attempt);
    this.parts.onRoom();
    return decided ?? false;
  }

  /** The recorded outcome. An attempt that sent nothing has none, and its lease is given back. */
  finish(attempt: Attempt): Promise<Outcome | undefined> {
    return attempt.outcome ?? this.release([attempt]).then(() => undefined);
  }

  /** Gives back the leases of those that have sent nothing. If Postgres cannot be told, they expire. */
  async release(attempts: Iterable<Attempt>): Promise<void> {
    const byToken = new Map<string, Grant[]>();
    for (const attempt of attempts) {
      if (attempt.answer || !this.forget(attempt)) continue;
      byToken.set(attempt.token, [...(byToken.get(attempt.token) ?? []), attempt.grant]);
    }
    await Promise.allSettled([...byToken].map(([token, grants]) => releaseLeases(this.parts.db, token, grants)));
  }

  /** Leaves the leases of a workflow that has not begun here to whichever worker runs it. */
  async offer({ id, token }: Lease, attempts: Attempt[]) {
    for (const attempt of attempts) this.forget(attempt);
    await handOverLeases(this.parts.db, id, token, 'offer');
  }

  /** The offer is made once the start has returned, which may be a moment after the workflow asks. */
  async adopt({ id, token }: Lease, timed: boolean): Promise<Attempt[]> {
    for (const pause of [0, 20, 100, 400]) {
      await sleep(pause);
      const askedAt = performance.now();
      const { grants, age_ms } = await handOverLeases(this.parts.db, id, token, 'adopt');
      if (grants.length > 0) return this.hold(grants, token, askedAt - (age_ms ?? 0), timed);
    }
    return [];
  }

  /** Stops retrying records. */
  close() {
    this.closed = true;
  }

  private forget(attempt: Attempt): boolean {
    if (!this.all.delete(attempt)) return false;
    attempt.drop();
    this.count(attempt.grant, -attempt.grant.weight);
    return true;
  }

  private count({ tenant }: Grant, weight: number) {
    const total = (this.slotsByTenant.get(tenant) ?? 0) + weight;
    if (total === 0) this.slotsByTenant.delete(tenant);
    else this.slotsByTenant.set(tenant, total);
    this.slots += weight;
  }
}
