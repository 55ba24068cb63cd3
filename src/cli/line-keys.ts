import { hash } from 'node:crypto';
import type { EventInput } from '../client/index.js';

/** Each different line costs about 50 bytes of memory, whatever its length. */
const MOST_LINES = 5_000_000;

/**
 * Makes the function that gives each line of a file its idempotency key: the file's name, the event, and which copy
 * of that event it is. The line's number plays no part, so editing other lines changes nothing, while two identical
 * lines, or the same line in a file of another name, are two events.
 */
export function createLineKeys(fileName: string) {
  const copies = new Map<number, number>();
  return ({ event_type, tenant, ordering_key, payload_json }: EventInput & { payload_json: string }): string => {
    const digest = hash('sha256', JSON.stringify([fileName, event_type, tenant, ordering_key]) + payload_json);
    const slot = parseInt(digest.slice(0, 13), 16);
    const copy = (copies.get(slot) ?? 0) + 1;
    if (copies.set(slot, copy).size > MOST_LINES) {
      throw new Error(`A file may hold ${MOST_LINES.toLocaleString('en')} lines with no idempotency_key. Split it.`);
    }
    return `file:${digest.slice(0, 32)}:${copy}`;
  };
}
