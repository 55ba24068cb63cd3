import { randomKey, withPayloadText, type EventInput } from './event-input.js';
import type { AcceptedEvent } from './types.js';

/** The part of `@temporalio/client`'s Client that publishing uses. */
export interface TemporalClient {
  workflow: {
    execute(type: string, options: { taskQueue: string; workflowId: string; args: unknown[] }): Promise<unknown>;
  };
}

export interface TemporalOptions {
  /** The server's HOOKWRIGHT_TASK_QUEUE. `hookwright` by default. */
  taskQueue?: string;
  /** A random one by default. */
  workflowId?: string;
}

/** Runs the `publishEvent` workflow and resolves once the event is accepted. It waits through an outage of Hookwright. */
export async function publishWithTemporal(
  client: TemporalClient,
  event: EventInput,
  { taskQueue = 'hookwright', workflowId = `publish_${randomKey()}` }: TemporalOptions = {},
): Promise<AcceptedEvent> {
  const args = [withPayloadText(event)];
  return (await client.workflow.execute('publishEvent', { taskQueue, workflowId, args })) as AcceptedEvent;
}
