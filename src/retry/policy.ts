import type { RetrySchedule } from '../schemas/endpoint.js';

const HOUR = 3600;
const JITTER = 0.2;
const STANDARD_WAITS = [5, 300, 1800, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 24 * HOUR];

export interface RetryPolicy {
  /** The total of attempts. */
  max_retries: number;
  retry_schedule: RetrySchedule | null;
}

export const waitsOf = (schedule: RetrySchedule) => (schedule === 'standard' ? STANDARD_WAITS : schedule);

/** The seconds that a `Retry-After` header asks for, up to an hour. Junk and the past ask for none. */
export function retryAfterSeconds(header: string | undefined, now: number): number {
  const value = header?.trim() ?? '';
  if (/^\d+$/.test(value)) return Math.min(Number(value), HOUR);
  // Date.parse finds a date in almost anything, so it is only given HTTP's three formats. All are in GMT.
  if (!/^[a-z]{3,9},? .{6,11} \d\d:\d\d:\d\d (GMT|UTC|\d{4})$/i.test(value)) return 0;
  const seconds = (Date.parse(/\d$/.test(value) ? `${value} GMT` : value) - now) / 1000;
  return seconds > 0 ? Math.min(seconds, HOUR) : 0;
}

/** The seconds to wait after a failed attempt, counted from 1, or undefined if it was the last. */
export function retryWait(policy: RetryPolicy, attempt: number, atLeast: number, random: number): number | undefined {
  if (attempt >= policy.max_retries) return undefined;
  const waits = policy.retry_schedule && waitsOf(policy.retry_schedule);
  const wait = waits?.[Math.min(attempt, waits.length) - 1] ?? Math.min(2 ** attempt, HOUR);
  return Math.max(wait * (1 + JITTER * random), atLeast);
}
