import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../log.js';
import { DatabaseUnavailable, type Database } from '../store/database.js';
import { grouped } from '../store/grouped.js';
import { recordAttempts, type LeaseReport } from '../store/leases.js';

const RETRY_MS = 250;
const MAX_REPORTS_IN_COMMIT = 1000;
/** A commit costs as much as 50 reports, so one that no other delivery waits for lingers until either is reached. */
const GATHER = { ms: 50, reports: 250 };

/** Writes reports to Postgres, many in each commit, and keeps trying through an outage. */
export class Recorder {
  /** Reports that are waiting for Postgres to come back. */
  stalled = 0;
  private closed = false;
  private gathered: { report: LeaseReport; resolve: (decided: boolean) => void }[] = [];
  private timer?: NodeJS.Timeout;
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

  /** Resolves to whether the report decided its delivery's state. Reports keep their order, which the breaker reads. */
  record(report: LeaseReport, urgent: boolean): Promise<boolean> {
    if (!urgent) this.timer ??= setTimeout(() => void this.flush(), GATHER.ms);
    return new Promise((resolve) => {
      if (this.gathered.push({ report, resolve }) >= GATHER.reports || urgent) void this.flush();
    });
  }

  /** Writes what has been gathered. */
  flush(): Promise<unknown> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return Promise.all(this.gathered.splice(0).map(({ report, resolve }) => this.persist(report).then(resolve)));
  }

  /** Stops trying. The leases then expire. */
  close() {
    this.closed = true;
  }

  private persist(report: LeaseReport): Promise<boolean> {
    return this.write(report).catch(async (error: unknown) => {
      const outage = Number(error instanceof DatabaseUnavailable);
      if (!outage) this.log.error({ err: error, delivery_id: report.delivery_id }, 'could not record an attempt');
      this.stalled += outage;
      await sleep(RETRY_MS);
      this.stalled -= outage;
      return !this.closed && this.persist(report);
    });
  }
}
