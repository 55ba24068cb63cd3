import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../log.js';
import { DatabaseUnavailable, type Database } from '../store/database.js';
import { grouped } from '../store/grouped.js';
import { recordAttempts, type LeaseReport } from '../store/leases.js';

const RETRY_MS = 250;
/** A report that no other delivery waits for lingers this long, to share its commit. */
const GATHER_MS = 15;
const MAX_REPORTS_IN_COMMIT = 1000;

/** Writes reports to Postgres, many in each commit, and keeps trying through an outage. */
export class Recorder {
  /** Reports that are waiting for Postgres to come back. */
  stalled = 0;
  private closed = false;
  private gathering?: Promise<undefined>;
  private readonly write;

  constructor(
    db: Database,
    private readonly log: Log,
  ) {
    this.write = grouped(
      (reports: LeaseReport[]) => recordAttempts(db, reports),
      () => 1 / MAX_REPORTS_IN_COMMIT,
    );
  }

  /** Resolves to whether the report decided its delivery's state. */
  async record(report: LeaseReport, urgent: boolean): Promise<boolean> {
    if (!urgent) await (this.gathering ??= sleep(GATHER_MS).then(() => (this.gathering = undefined)));
    while (!this.closed) {
      try {
        return await this.write(report);
      } catch (error) {
        const outage = Number(error instanceof DatabaseUnavailable);
        if (!outage) this.log.error({ err: error, delivery_id: report.delivery_id }, 'could not record an attempt');
        this.stalled += outage;
        await sleep(RETRY_MS);
        this.stalled -= outage;
      }
    }
    return false;
  }

  /** Stops trying. The leases then expire. */
  close() {
    this.closed = true;
  }
}
