import { setTimeout as sleep } from 'node:timers/promises';
import { startWorker, type RunningWorker, type WorkerParts } from './worker.js';

const RESTART_MS = 2000;

/** Keeps a worker running. Temporal may be down at the start or later, and events are accepted all the same. */
export async function superviseWorker(parts: WorkerParts): Promise<Pick<RunningWorker, 'check' | 'stop'>> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));

  const tryToStart = () =>
    startWorker(parts).catch((error: unknown) => {
      parts.log.error({ err: error }, 'cannot start the worker: check TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE');
      return undefined;
    });

  let worker = await tryToStart();

  async function supervise() {
    for (;;) {
      if (worker) await Promise.race([worker.ended, stopped]);
      const ending = worker;
      worker = undefined;
      await ending?.stop();
      await sleep(RESTART_MS, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      worker = await tryToStart();
    }
  }
  const supervising = supervise();

  return {
    check: () => worker?.check() ?? Promise.reject(new Error('The worker is not connected to Temporal.')),
    stop() {
      stopping.abort();
      return supervising;
    },
  };
}
