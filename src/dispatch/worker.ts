import { fileURLToPath } from 'node:url';
import { Worker, type NativeConnection } from '@temporalio/worker';
import { Assignments } from '../activities/assignments.js';
import type { Attempt } from '../activities/attempt.js';
import type { Batch } from '../activities/batch.js';
import type { HeldAttempts } from '../activities/held-attempts.js';
import { createActivities } from '../activities/index.js';
import { Pacer } from '../activities/pacer.js';
import type { Log } from '../log.js';
import type { Settings } from '../settings.js';
import type { Database } from '../store/database.js';
import type { Publish } from '../store/publisher.js';
import { connectWorker } from '../temporal.js';
import { within } from '../transport/deadline.js';
import type { Alarm } from './alarm.js';
import { BatchLane } from './batch-lane.js';
import { Dispatcher } from './dispatcher.js';
import { Launcher } from './launcher.js';
import { Starter } from './starter.js';

export const WORKFLOW_BUNDLE = fileURLToPath(new URL('../../dist/workflow-bundle.js', import.meta.url));

/** An attempt with a workflow of its own takes more memory. */
const DEFAULT_SLOTS = { workflow: 2048, batch: 4096 };
const RECORD_WITHIN_MS = 10_000;
const CLOSE_WITHIN_MS = 5000;

export interface WorkerParts {
  settings: Settings;
  db: Database;
  held: HeldAttempts;
  publish: Publish;
  alarm: Alarm;
  log: Log;
}

export interface RunningWorker {
  /** Settles if the Temporal worker stops of its own accord. */
  ended: Promise<void>;
  check(): Promise<void>;
  stop(): Promise<void>;
}

const atMost = (ms: number, work: Promise<unknown>) => within(performance.now() + ms, work);

/** A Temporal worker and the dispatcher that feeds it. Throws if Temporal cannot be reached. */
export async function startWorker(parts: WorkerParts): Promise<RunningWorker> {
  const connection = await connectWorker(parts.settings);
  return runOn(connection, parts).catch(async (error: unknown) => {
    await connection.close();
    throw error;
  });
}

async function runOn(connection: NativeConnection, parts: WorkerParts): Promise<RunningWorker> {
  const { settings, db, held, publish, alarm, log } = parts;
  const { TEMPORAL_NAMESPACE: namespace, HOOKWRIGHT_TASK_QUEUE: taskQueue } = settings;
  const { HOOKWRIGHT_LANE: lane, HOOKWRIGHT_MAX_IN_FLIGHT: capacity = DEFAULT_SLOTS[lane] } = settings;
  const starter = new Starter(connection, namespace, taskQueue, log);
  await starter.prepare();

  const attempts = new Assignments<Attempt>();
  const batches = new Assignments<Batch>();
  const pacer = new Pacer(settings.HOOKWRIGHT_CATCH_UP_RATE, alarm.ring);
  const launcher = new Launcher({ held, pacer, attempts, batches, starter, onStarted: alarm.ring });
  const batchLane = lane === 'batch' ? new BatchLane(launcher, held) : undefined;
  const dispatcher = new Dispatcher({ db, held, launcher, pacer, alarm, log, batchLane, capacity });
  const claimRetry = dispatcher.claimRetry.bind(dispatcher);

  // An attempt in flight takes one of each, and any that ran out would delay the rest. Timers and publishes need some too.
  const slots = capacity + 256;
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    workflowBundle: { codePath: WORKFLOW_BUNDLE },
    activities: createActivities({ db, held, pacer, attempts, batches, publish, claimRetry }),
    enableNonLocalActivities: false,
    maxConcurrentWorkflowTaskExecutions: slots,
    maxConcurrentLocalActivityExecutions: slots,
    maxCachedWorkflows: slots,
    // Well under the time after which the dispatcher takes over from a late timer.
    stickyQueueScheduleToStartTimeout: '2 seconds',
  });
  const ended = worker.run().catch((error: unknown) => log.error({ err: error }, 'the Temporal worker failed'));
  const dispatching = dispatcher.run();

  return {
    ended,

    async check() {
      if (worker.getState() !== 'RUNNING' || !dispatcher.working) throw new Error('The worker is not dispatching.');
      await starter.ping();
    },

    /** Requests in flight finish and are recorded, so a deploy repeats nothing. */
    async stop() {
      dispatcher.stop();
      await atMost(RECORD_WITHIN_MS, dispatching);
      await atMost(RECORD_WITHIN_MS, held.release(held.all));
      pacer.open();
      await Promise.all([...held.all].flatMap(({ answer }) => answer ?? []));
      await atMost(RECORD_WITHIN_MS, Promise.all([...held.all].flatMap(({ outcome }) => outcome ?? [])));
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await atMost(
        CLOSE_WITHIN_MS,
        ended.then(() => connection.close()).catch((error: unknown) => log.warn({ err: error }, 'unclean close')),
      );
    },
  };
}
