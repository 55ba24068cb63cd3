import { ApplicationFailure, workflowInfo } from '@temporalio/workflow';
import type { AcceptedEvent, WorkflowEvent } from '../schemas/event.js';
import { steps } from './steps.js';

/** `POST /events` for services that speak Temporal. The default key makes a retried step publish once. */
export async function publishEvent(event: WorkflowEvent): Promise<AcceptedEvent> {
  const { workflowId, runId } = workflowInfo();
  let text: string | undefined;
  try {
    text = JSON.stringify(event);
  } catch {
    // Left to throw, it would fail the workflow task, which Temporal retries for ever.
    throw ApplicationFailure.nonRetryable('payload: must be JSON that nests at most 128 levels deep', 'Refusal');
  }
  return steps.storeEvent(text, `${workflowId.slice(0, 200).toWellFormed()}:${runId}`);
}
