import { ApplicationFailure } from '@temporalio/activity';
import { workflowEvent, type AcceptedEvent } from '../schemas/event.js';
import { readJsonBody } from '../schemas/payload-text.js';
import { invalidField, parseOrRefuse, Refusal } from '../schemas/problem.js';
import type { EventToPublish, Publish } from '../store/publisher.js';

function hasRoundedInteger(value: unknown): boolean {
  if (typeof value === 'number') return Number.isInteger(value) && !Number.isSafeInteger(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(hasRoundedInteger);
}

function exactPayload(text: string): string {
  try {
    JSON.parse(text);
  } catch {
    throw invalidField('payload_json', 'invalid_json', 'must be valid JSON text');
  }
  readJsonBody(`{"payload":${text}}`);
  return text;
}

function readEvent(text: string): EventToPublish {
  const { value, payloads } = readJsonBody(text);
  const { payload, payload_json, ...event } = parseOrRefuse(workflowEvent, value);
  if ((payload === undefined) === (payload_json === undefined)) {
    throw invalidField('payload', 'required', 'give either payload or payload_json');
  }
  if (hasRoundedInteger(payload)) {
    throw invalidField('payload', 'unsafe_integer', 'holds an integer past 2^53, which loses digits; use payload_json');
  }
  return { ...event, payload: payloads[0] ?? exactPayload(payload_json ?? '') };
}

/** `text` is the argument of `publishEvent`, as JSON. Bad input fails the workflow at once. */
export async function storeEvent(publish: Publish, text: string | undefined, defaultKey: string) {
  try {
    const event = readEvent(text ?? 'null');
    const [published] = await publish([{ ...event, idempotency_key: event.idempotency_key ?? defaultKey }]);
    return JSON.parse(published?.answer ?? '') as AcceptedEvent;
  } catch (error) {
    if (error instanceof Refusal) throw ApplicationFailure.nonRetryable(error.message, error.name, error.extra);
    throw error;
  }
}
