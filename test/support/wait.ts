import { setTimeout as sleep } from 'node:timers/promises';

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/** Polls `condition` and returns its first truthy value. An error that it throws ends the wait. */
export async function until<T>(
  condition: () => T | Promise<T>,
  { timeout = 30_000, message }: { timeout?: number; message?: string } = {},
): Promise<Truthy<T>> {
  const deadline = performance.now() + timeout;
  for (let pause = 5; ; pause = Math.min(pause * 2, 100)) {
    const value = await condition();
    if (value) return value as Truthy<T>;
    if (performance.now() > deadline) throw new Error(`Gave up after ${timeout} ms: ${message ?? String(condition)}`);
    await sleep(pause);
  }
}
