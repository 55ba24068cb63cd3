import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../log.js';
import type { Metrics } from '../metrics.js';
import type { Database } from '../store/database.js';
import { holdsUpOthers, reserveRateSlot, type Lease, type LeaseReport } from '../store/leases.js';
import type { Transport } from '../transport/index.js';
import { Attempt, type AttemptContext } from './attempt.js';
import { EndpointGate } from './endpoint-gate.js';
import type { LoadInputs } from './inputs.js';
import { BLAME, type OurFault } from './outcome.js';
import type { Recorder } from './recorder.js';
import { isSingleTry } from './report.js';

export interface ActiveAttemptsParts {
  db: Database;
  transport: Transport;
  loadInputs: LoadInputs;
  recorder: Recorder;
  log: Log;
  metrics: Metrics;
  onSlotsFreed: () => void;
}

/** The attempts whose leases this worker holds, and the slots that they take. */
export class ActiveAttempts implements AttemptContext {
  readonly transport: Transport;
  readonly all = new Set<Attempt>();
  readonly slotsByTenant = new Map<string, number>();
  slots = 0;
  private readonly gates = new Map<string, EndpointGate>();
  /** A fault may meet thousands of attempts, so each cause is logged once between sweeps. */
  private readonly loggedFaults = new Set<OurFault>();

  constructor(private readonly parts: ActiveAttemptsParts) {
    this.transport = parts.transport;
  }

  /** Returns the attempts that are ready for a workflow. */
  async add(leases: Lease[]): Promise<Attempt[]> {
    const inputOf = await this.parts.loadInputs(leases);
    const attempts = leases.map((lease) => {
      const gate = this.gates.get(lease.endpoint_id) ?? new EndpointGate();
      this.gates.set(lease.endpoint_id, gate);
      gate.concurrency = lease.concurrency;
      const attempt = new Attempt(this, lease, gate, inputOf(lease));
      this.all.add(attempt);
      this.countSlots(lease.tenant, lease.weight);
      return attempt;
    });
    return attempts.filter((attempt) => attempt.is('leased'));
  }

  remove(attempt: Attempt) {
    if (this.all.delete(attempt)) this.countSlots(attempt.lease.tenant, -attempt.lease.weight);
  }

  prefetchByEndpoint(): Record<string, number> {
    const wanted: Record<string, number> = {};
    for (const [id, { prefetch }] of this.gates) if (prefetch > 0) wanted[id] = prefetch;
    return wanted;
  }

  /** Gives back the leases that are overdue, and forgets endpoints with nothing going on. */
  sweep() {
    for (const attempt of this.all) if (attempt.overdue) attempt.giveBack();
    const inUse = new Set([...this.all].map(({ gate }) => gate));
    for (const [id, gate] of this.gates) {
      gate.advance();
      if (!inUse.has(gate)) this.gates.delete(id);
    }
    this.loggedFaults.clear();
  }

  async waitForRateSlot({ endpoint_id }: Lease) {
    await sleep(await reserveRateSlot(this.parts.db, endpoint_id));
  }

  noteFault({ delivery_id, endpoint_id }: Lease, cause: OurFault, error: unknown) {
    this.parts.metrics.faulted(cause);
    if (this.loggedFaults.has(cause)) return;
    this.loggedFaults.add(cause);
    this.parts.log.error({ err: error, cause, delivery_id, endpoint_id }, 'could not make an attempt; it is put off');
  }

  async record(attempt: Attempt, report: LeaseReport): Promise<boolean> {
    if (report.number !== undefined) this.observe(attempt.lease, report);
    // While prefetched attempts keep the endpoint busy, its next claim can wait.
    const urgent = holdsUpOthers(attempt.lease) && attempt.gate.waiting === 0;
    const decided = await this.parts.recorder.record(report, urgent);
    this.remove(attempt);
    this.parts.onSlotsFreed();
    return decided;
  }

  private observe(lease: Lease, report: LeaseReport) {
    this.parts.metrics.attempted(report, isSingleTry(lease));
    if (!report.error_code && !this.parts.log.isLevelEnabled('debug')) return;
    const { delivery_id, endpoint_id, number, status_code, error_code, duration_ms } = report;
    const { event_id, tenant } = lease;
    const facts = { delivery_id, event_id, endpoint_id, tenant, attempt: number, status_code, error_code, duration_ms };
    if (error_code) this.parts.log.info({ ...facts, blame: BLAME[error_code] }, 'attempt failed');
    else this.parts.log.debug(facts, 'delivered');
  }

  private countSlots(tenant: string, change: number) {
    const total = (this.slotsByTenant.get(tenant) ?? 0) + change;
    if (total === 0) this.slotsByTenant.delete(tenant);
    else this.slotsByTenant.set(tenant, total);
    this.slots += change;
  }
}
