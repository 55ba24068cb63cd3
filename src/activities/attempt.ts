import { retryAfterSeconds, retryWait } from '../retry/policy.js';
import { LEASE_MARGIN_MS, type AttemptReport, type Grant } from '../store/leases.js';
import type { Answer, OutgoingRequest, Transport, Vetted } from '../transport/index.js';
import type { Material } from './materials.js';
import type { ErrorCode, NoLease, Outcome } from './outcome.js';

/** An attempt that is not under way this long after its claim might outlast its lease, and is given up. */
const START_WITHIN_MS = LEASE_MARGIN_MS - 2000;
/** Shorter values of signature headers are ids and timestamps. */
const SHORTEST_SIGNATURE = 32;

export interface AttemptContext {
  transport: Transport;
  /** Retries until Postgres has it. Resolves to whether the report decided the delivery's state. */
  record(attempt: Attempt, report: AttemptReport): Promise<boolean>;
}

/**
 * One attempt, in the memory of the worker that holds its lease. Temporal may run a step more than once,
 * so each does its work once and gives the same result after that: a lease sends once.
 */
export class Attempt {
  /** Set once there is an answer. Recording starts at once, so it does not depend on the workflow going on. */
  outcome?: Promise<Outcome | undefined>;
  answer?: Promise<Answer>;
  dropped = false;
  resolving = false;
  private validation?: Promise<'passed' | ErrorCode | NoLease>;
  private ready?: { material: Material; vetted: Vetted; request?: OutgoingRequest };
  private startedAt = 0;
  private vettingMs = 0;
  private onSend?: () => void;

  constructor(
    private readonly context: AttemptContext,
    readonly grant: Grant,
    readonly token: string,
    /** A `performance.now()` from before the claim was sent. */
    private readonly claimedAt: number,
    /** Whether its workflow sets a timer for the retry. */
    readonly timed: boolean,
    private material: Promise<Material | undefined> | undefined,
  ) {}

  get loaded(): Promise<unknown> | undefined {
    return this.material;
  }

  get singleTry(): boolean {
    return this.grant.kind === 'test' || this.grant.kind === 'probe';
  }

  get begun(): boolean {
    return this.validation !== undefined;
  }

  /** True too for a worker that was frozen and has woken. Time spent vetting is part of the timeout, not a delay. */
  get tooLate(): boolean {
    return !this.answer && performance.now() > this.claimedAt + START_WITHIN_MS + this.vettingMs;
  }

  /** Resolves as its request leaves, which may be never. */
  untilSent(): Promise<void> {
    return new Promise((resolve) => (this.onSend = resolve));
  }

  validate(): Promise<'passed' | ErrorCode | NoLease> {
    return (this.validation ??= this.vet());
  }

  sign(): 'signed' | NoLease {
    if (!this.ready) return this.answer ? 'signed' : 'no_lease';
    this.ready.request ??= this.buildRequest(this.ready.material);
    return 'signed';
  }

  send(): Promise<Answer> | NoLease {
    if (this.answer) return this.answer;
    if (!this.ready?.request || this.dropped || this.tooLate) return 'no_lease';
    const { material, vetted, request } = this.ready;
    const sentAt = performance.now();
    this.onSend?.();
    const deadline = sentAt + this.grant.timeout_seconds * 1000 - this.vettingMs;
    return this.conclude(material, this.context.transport.send(vetted, request, deadline), sentAt - this.vettingMs);
  }

  /** Ends its right to send, and lets go of the payload. */
  drop() {
    this.dropped = true;
    this.ready = this.material = undefined;
  }

  private async vet(): Promise<'passed' | ErrorCode | NoLease> {
    const material = await this.material;
    if (!material || this.dropped || this.tooLate) return 'no_lease';
    const from = performance.now();
    this.startedAt = Date.now();
    this.vettingMs = this.grant.timeout_seconds * 1000;
    this.resolving = true;
    const result = await this.context.transport.vet(material.destination.route, from + this.vettingMs);
    this.resolving = false;
    this.vettingMs = performance.now() - from;
    if (result.ok) {
      this.ready = { material, vetted: result.vetted };
      return 'passed';
    }
    void this.conclude(material, Promise.resolve(result), from);
    return result.error_code;
  }

  private buildRequest({ destination, body, traceparent }: Material): OutgoingRequest {
    const { event_id, event_type, delivery_id, attempt_count } = this.grant;
    const timestamp = Math.floor(Date.now() / 1000);
    const signed = destination.sign({ id: event_id, timestamp, url: destination.route.href, body });
    const headers: Record<string, string> = Object.assign({}, destination.headers, signed);
    headers['x-webhook-event'] = event_type;
    headers['x-webhook-delivery'] = delivery_id;
    headers['x-webhook-attempt'] = String(attempt_count + 1);
    if (traceparent) headers.traceparent = traceparent;
    const signatures = Object.values(signed).filter(({ length }) => length >= SHORTEST_SIGNATURE);
    return { headers, body, secrets: destination.secrets.concat(signatures) };
  }

  private conclude({ destination }: Material, answer: Promise<Answer>, from: number): Promise<Answer> {
    this.ready = this.material = undefined;
    this.outcome = answer.then((answered) => this.record(destination, answered, performance.now() - from));
    return (this.answer = answer);
  }

  private async record(destination: Material['destination'], answer: Answer, ms: number): Promise<Outcome | undefined> {
    const { delivery_id, endpoint_id, attempt_count } = this.grant;
    const attempts = attempt_count + 1;
    const last_status = answer.status_code ?? null;
    const report: AttemptReport = {
      delivery_id,
      endpoint_id,
      token: this.token,
      number: attempts,
      url: destination.route.href,
      started_ms: this.startedAt,
      duration_ms: Math.round(ms),
      status_code: last_status,
      response_excerpt: answer.response_excerpt,
    };
    let outcome: Outcome = { status: 'delivered', attempts, last_status };

    if (!answer.ok) {
      const asked = retryAfterSeconds(answer.retry_after, Date.now());
      const wait = this.singleTry ? undefined : retryWait(destination, attempts, asked, Math.random());
      Object.assign(report, { error: answer.error, error_code: answer.error_code, retry_seconds: wait });
      report.timed = this.timed;
      outcome =
        wait === undefined
          ? { status: 'failed', reason: 'exhausted', attempts, last_status }
          : { status: 'retrying', wait_ms: Math.max(1, Math.ceil(wait * 1000)), attempts, last_status };
    }
    return (await this.context.record(this, report)) ? outcome : undefined;
  }
}
