import { HookwrightError } from '../client/index.js';
import { printable } from './terminal.js';

const EXIT = { failed: 1, unauthorised: 3, notFound: 4, unavailable: 5 } as const;

/** Ends a command. Its lines are safe to print, and its exit code follows from its cause. */
export class Failure extends Error {
  override readonly name = 'Failure';
  readonly exitCode: number;

  constructor(lines: readonly string[], cause?: unknown) {
    super([...lines, ...adviceFor(cause)].map(printable).join('\n  '), { cause });
    this.exitCode = exitCodeFor(cause);
  }
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

function exitCodeFor(cause: unknown): number {
  if (!(cause instanceof HookwrightError)) return EXIT.failed;
  if (cause.status === 401 || cause.status === 403) return EXIT.unauthorised;
  if (cause.status === 404) return EXIT.notFound;
  return cause.temporary || cause.status >= 500 ? EXIT.unavailable : EXIT.failed;
}

function adviceFor(cause: unknown): string[] {
  if (!(cause instanceof HookwrightError)) return [];
  if (cause.status === 0) return ['Check that Hookwright is running there, or set --url or HOOKWRIGHT_URL.'];
  return cause.status === 401 ? ['Check --api-key or HOOKWRIGHT_API_KEY.'] : [];
}
