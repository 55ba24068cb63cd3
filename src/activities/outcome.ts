import type { Attempt, Delivery } from '../schemas/delivery.js';

/** What a workflow knows of its work: its own id, which is the delivery's or the batch's, and the claim's token. */
export interface Lease {
  id: string;
  token: string;
}

/** This worker holds no such lease, so the step does nothing. */
export type NoLease = 'no_lease';

export type ErrorCode = NonNullable<Attempt['error_code']>;

export type Outcome = { attempts: number; last_status: number | null } & (
  | { status: 'delivered' }
  | { status: 'failed'; reason: NonNullable<Delivery['failure_reason']> | 'erased' }
  | { status: 'retrying'; wait_ms: number }
);

/** `parked`: the endpoint has no room for the retry, or a backlog. It waits as a row, and this id is started again. */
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
