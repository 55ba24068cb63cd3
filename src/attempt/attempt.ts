import { LEASE_MARGIN_MS, type Lease, type LeaseReport } from '../store/leases.js';
import type { Message } from '../store/messages.js';
import type { Answer, OutgoingRequest, Transport, Vetted } from '../transport/index.js';
import type { Destination } from './destination.js';
import type { EndpointGate } from './endpoint-gate.js';
import type { Input } from './inputs.js';
import { isOurs, type ErrorCode, type NoLease, type OurFault, type Outcome, type WorkflowRun } from './outcome.js';
import { outcomeOfReport, reportOf, unsentReport, type Progress } from './report.js';

/** An attempt that is not under way this long after its claim might outlast its lease. 2 s are left for the record. */
const START_WITHIN_MS = LEASE_MARGIN_MS - 2000;
/** The claim spaces requests for `rate_limit`. One that is delayed by more than this could bunch, so it asks again. */
const RATE_SLOT_MS = 250;

export interface AttemptContext {
  transport: Transport;
  waitForRateSlot(lease: Lease): Promise<void>;
  noteFault(lease: Lease, cause: OurFault, error: unknown): void;
  /** Ends the lease. Resolves, once Postgres has the report, to whether that decided the delivery's state. */
  record(attempt: Attempt, report: LeaseReport): Promise<boolean>;
}

type State =
  | { name: 'leased'; destination: Destination; message: Message }
  | { name: 'validating' }
  | { name: 'validated'; progress: Progress; vetted: Vetted; message: Message }
  | { name: 'signed'; progress: Progress; vetted: Vetted; request: OutgoingRequest }
  | { name: 'sending' }
  | { name: 'faulted' }
  | { name: 'ended' };

type Validation = 'passed' | ErrorCode | NoLease;
type Sent = { status_code?: number; error_code?: ErrorCode } | NoLease;

/**
 * One attempt, in the memory of the worker that holds its lease. A workflow's steps take it through
 *
 *     leased -> validating -> validated -> signed -> sending -> ended
 *
 * A failed validation goes straight to `ended`. Before `sending`, it can end by giving its lease back, which uses no
 * attempt. A fault of ours leads from any state to `faulted`, which keeps the lease until the next sweep, so that a
 * lasting fault is not met in a tight loop. Temporal may run a step again, and that gets the first run's result:
 * a lease sends once. The answer is recorded as it arrives, whether or not the workflow goes on.
 */
export class Attempt {
  /** Undefined if this attempt did not decide what becomes of its delivery. Never rejects. */
  readonly outcome: Promise<Outcome | undefined>;
  private settle!: (outcome: Outcome | undefined) => void;
  private state: State = { name: 'validating' };
  private validation?: Promise<Validation>;
  private sent?: Promise<Sent>;

  constructor(
    private readonly context: AttemptContext,
    readonly lease: Lease,
    readonly gate: EndpointGate,
    input: Input,
  ) {
    this.outcome = new Promise((resolve) => (this.settle = resolve));
    if (input.status === 'ready')
      this.state = { name: 'leased', destination: input.destination, message: input.message };
    else if (input.status === 'fault') this.fault(input.cause, input.error);
    else this.giveBack();
  }

  is(name: State['name']): boolean {
    return this.state.name === name;
  }

  /** Whether its lease should be given back: its workflow never came, this worker was frozen, or it met a fault. */
  get overdue(): boolean {
    const { state } = this;
    if (state.name === 'faulted') return true;
    const startBy = this.lease.claimedAt + START_WITHIN_MS;
    if (state.name === 'leased') return performance.now() > startBy;
    return 'progress' in state && performance.now() > startBy + state.progress.spentMs;
  }

  /** Resolves the endpoint's name and checks the addresses. */
  validate(run: WorkflowRun): Promise<Validation> {
    return (this.validation ??= this.checkTarget(run));
  }

  sign(): 'signed' | NoLease {
    if (this.state.name !== 'validated') return this.is('signed') || this.sent ? 'signed' : 'no_lease';
    const { progress, vetted, message } = this.state;
    try {
      const request = progress.destination.signedRequest(this.lease, message);
      this.state = { name: 'signed', progress, vetted, request };
      return 'signed';
    } catch (error) {
      return this.fault('exception', error);
    }
  }

  /** Waits for room at the endpoint's gate, and then for the answer. */
  send(): Promise<Sent> {
    return (this.sent ??= this.post());
  }

  /** Ends the lease with no attempt used, unless a request has left. */
  giveBack(): NoLease {
    if (!this.is('sending') && !this.is('ended')) this.end(unsentReport(this.lease));
    return 'no_lease';
  }

  fault(cause: OurFault, error: unknown): NoLease {
    if (!this.is('ended')) this.state = { name: 'faulted' };
    this.gate.leave(this);
    this.context.noteFault(this.lease, cause, error);
    return 'no_lease';
  }

  private async checkTarget(run: WorkflowRun): Promise<Validation> {
    if (this.state.name !== 'leased') return 'no_lease';
    if (this.overdue) return this.giveBack();
    const { destination, message } = this.state;
    this.state = { name: 'validating' };
    try {
      const from = performance.now();
      const progress = { destination, run, startedAt: Date.now(), spentMs: 0 };
      const result = await this.context.transport.vet(destination.route, from + this.lease.timeout_seconds * 1000);
      if (!this.is('validating')) return 'no_lease';
      progress.spentMs = performance.now() - from;
      if (!result.ok) return this.conclude(progress, result) ?? 'no_lease';
      this.state = { name: 'validated', progress, vetted: result.vetted, message };
      return 'passed';
    } catch (error) {
      return this.fault('exception', error);
    }
  }

  private async post(): Promise<Sent> {
    const entry = this.is('signed') && this.gate.enter(this);
    const admitted = entry === true || (await entry);
    const missedSlot = this.lease.rate_limited && performance.now() > this.lease.claimedAt + RATE_SLOT_MS;
    if (admitted && missedSlot && !this.overdue) {
      await this.context.waitForRateSlot(this.lease).catch((error: unknown) => this.fault('database', error));
    }
    if (!admitted || this.state.name !== 'signed' || this.overdue) return this.giveBack();
    const { progress, vetted, request } = this.state;
    this.state = { name: 'sending' };
    try {
      const from = performance.now() - progress.spentMs;
      const answer = await this.context.transport.send(vetted, request, from + this.lease.timeout_seconds * 1000);
      progress.spentMs = performance.now() - from;
      const error_code = this.conclude(progress, answer);
      return this.is('ended') ? { status_code: answer.status_code, error_code } : 'no_lease';
    } catch (error) {
      return this.fault('exception', error);
    }
  }

  /** Returns the answer's error code, if it is a failure that uses the attempt. */
  private conclude(progress: Progress, answer: Answer): ErrorCode | undefined {
    if (!answer.ok) this.gate.noteFailure();
    // Only shared attempts are quick enough to gain from prefetching.
    else if (progress.run.workflowId !== this.lease.delivery_id) this.gate.noteSuccess();

    if (isOurs(answer)) return void this.fault(answer.error_code, new Error(answer.error));
    const report = reportOf(this.lease, progress, answer);
    this.end(report);
    return report.error_code ?? undefined;
  }

  private end(report: LeaseReport) {
    this.state = { name: 'ended' };
    this.gate.leave(this);
    void this.context
      .record(this, report)
      .then((decided) => this.settle(decided ? outcomeOfReport(report) : undefined));
  }
}
