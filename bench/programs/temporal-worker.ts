import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { closedLoop } from '../harness/load.js';

const TASK_QUEUE = 'bench';
const IN_FLIGHT = 32;

export interface TemporalSettings {
  address: string;
  codePath: string;
}

/** Keeps a fixed number of workflows going. The worker's own code says when each has ended. */
export function createWorkflowRunner({ address, codePath }: TemporalSettings) {
  const running = new Map<string, () => void>();
  return {
    ended(workflowId: string) {
      running.get(workflowId)?.();
      running.delete(workflowId);
    },

    async run(
      type: string,
      inputs: { id: string }[],
      { eager, ...options }: Partial<WorkerOptions> & { eager: boolean },
    ) {
      Runtime.install({ logger: new DefaultLogger('WARN') });
      const connection = await NativeConnection.connect({ address });
      const worker = await Worker.create({
        connection,
        taskQueue: TASK_QUEUE,
        workflowBundle: { codePath },
        maxConcurrentWorkflowTaskExecutions: 500,
        maxConcurrentActivityTaskExecutions: 500,
        maxCachedWorkflows: 1000,
        ...options,
      });
      void worker.run();
      const client = new Client({ connection });
      await closedLoop(IN_FLIGHT, inputs.length, async (index) => {
        const input = inputs[index] as { id: string };
        const ended = new Promise<void>((resolve) => running.set(input.id, resolve));
        const start = { workflowId: input.id, args: [input], taskQueue: TASK_QUEUE, requestEagerStart: eager };
        const { eagerlyStarted } = await client.workflow.start(type, start);
        if (eager && !eagerlyStarted && index >= IN_FLIGHT)
          throw new Error('Temporal did not start a workflow eagerly.');
        await ended;
      });
    },
  };
}
