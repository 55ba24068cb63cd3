import type { FieldError, Problem } from './types.js';

/** The server's refusal, or the lack of an answer. Its message is the problem's `detail`. */
export class HookwrightError extends Error {
  override readonly name = 'HookwrightError';
  /** The HTTP status, or 0 when no answer came. */
  readonly status: number;
  readonly detail: string;
  /** The fields at fault, on a 422 and some other refusals. */
  readonly errors: FieldError[];
  readonly retryAfterSeconds: number | undefined;

  constructor(
    readonly problem: Problem,
    options: { cause?: unknown; retryAfterSeconds?: number } = {},
  ) {
    super(problem.detail, options);
    this.status = problem.status;
    this.detail = problem.detail;
    this.errors = problem.errors ?? [];
    this.retryAfterSeconds = options.retryAfterSeconds;
  }

  /** Whether the same request may succeed later. */
  get temporary(): boolean {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}
