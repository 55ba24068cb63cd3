import type { Attempt, Delivery } from '../schemas/delivery.js';
import type { Answer, SenderFailure, SenderFault } from '../transport/index.js';

/** A workflow's argument: its own id, which is the delivery's, and the fencing token of its lease. */
export interface LeaseRef {
  id: string;
  token: string;
}

/** The Temporal run that makes an attempt. */
export interface WorkflowRun {
  workflowId: string;
  runId: string;
}

/** This worker holds no such lease, so the step does nothing. */
export type NoLease = 'no_lease';

export type ErrorCode = NonNullable<Attempt['error_code']>;

/** `seal`: no master key opens the endpoint's secrets. `exception`: a step threw. */
export type OurFault = SenderFault | 'seal' | 'database' | 'workflow_start' | 'exception';

/** The receiver's failures and those of the endpoint's settings use an attempt. Ours use none, and open no breaker. */
export const BLAME = {
  http_status: 'receiver',
  timeout: 'receiver',
  dns: 'receiver',
  connection: 'receiver',
  tls: 'receiver',
  protocol: 'receiver',
  target_refused: 'endpoint',
  auth: 'endpoint',
  proxy: 'ours',
  descriptors: 'ours',
} as const satisfies Record<ErrorCode | SenderFault, string>;

export const isOurs = (answer: Answer): answer is SenderFailure => !answer.ok && BLAME[answer.error_code] === 'ours';

export type Outcome = { attempts: number; last_status: number | null } & (
  | { status: 'delivered' }
  | { status: 'failed'; reason: NonNullable<Delivery['failure_reason']> | 'erased' }
  | { status: 'retrying'; wait_ms: number }
);

/** `parked`: the next attempt cannot be made now. The delivery waits as a row, and a later claim takes it up. */
export type DeliveryResult = Exclude<Outcome, { status: 'retrying' }> | { status: 'parked'; attempts: number };

export type BatchResult = Record<Outcome['status'] | 'unsent', number>;

/** How a run ends when it is not to wait for the retry. */
export const withoutRetry = (outcome: Outcome): DeliveryResult =>
  outcome.status === 'retrying' ? { status: 'parked', attempts: outcome.attempts } : outcome;

/** The outcome that Postgres has, for a step that made no attempt of its own. */
export function outcomeOf(delivery: Delivery | undefined): Outcome {
  if (!delivery) return { status: 'failed', reason: 'erased', attempts: 0, last_status: null };
  const { status, attempt_count: attempts, last_status, failure_reason, next_attempt_at } = delivery;
  if (failure_reason) return { status: 'failed', reason: failure_reason, attempts, last_status };
  if (status === 'delivered') return { status, attempts, last_status };
  const wait_ms = Math.max(1, Date.parse(next_attempt_at ?? delivery.updated_at) - Date.now());
  return { status: 'retrying', wait_ms, attempts, last_status };
}
