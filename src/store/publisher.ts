import type { NewEvent } from '../schemas/event.js';
import type { Database } from './database.js';
import { grouped } from './grouped.js';
import type { Message } from './messages.js';
import { asRefusal } from './refusals.js';

const GROUP_EVENTS = 500;
const GROUP_CHARACTERS = 4 * 1024 * 1024;
/** JSON text cannot hold it, so payloads need no escaping. */
const PAYLOAD_SEPARATOR = Buffer.from([1]);
/** For an idempotency key that an open transaction holds. A group gives up early, and is split. */
const LOCK_WAIT = { group: '50ms', alone: '3s' };

export interface EventToPublish extends Omit<NewEvent, 'payload'> {
  /** Valid JSON text. */
  payload: string;
  traceparent?: string;
  only_endpoint_id?: string;
}

export interface Published {
  /** False if an earlier event had this idempotency key. */
  fresh: boolean;
  /** An AcceptedEvent, as JSON text. */
  answer: string;
}

/** Publishes all of the events or none. */
export type Publish = (
  events: EventToPublish[],
  fieldOf?: (field: string, index: number) => string,
) => Promise<Published[]>;

const weigh = (events: EventToPublish[]) =>
  events.reduce((sum, { payload }) => sum + Math.max(1 / GROUP_EVENTS, payload.length / GROUP_CHARACTERS), 0);

/** `onPublished` is told of the new events once they are committed. */
export function createPublisher(db: Database, onPublished: (messages: Message[]) => void): Publish {
  const publish = grouped(async (requests: EventToPublish[][]) => {
    const events = requests.flat();
    const bodies = events.map(({ payload }) => Buffer.from(payload));
    const published = await db.rows<Published & Omit<Message, 'body'>>(
      'SELECT * FROM hookwright.accept_events($1, $2, $3)',
      [
        JSON.stringify(events.map((event) => ({ ...event, payload: undefined }))),
        Buffer.concat(bodies.flatMap((body) => [PAYLOAD_SEPARATOR, body]).slice(1)),
        requests.length > 1 ? LOCK_WAIT.group : LOCK_WAIT.alone,
      ],
    );
    onPublished(
      published.flatMap(({ id, fresh, traceparent }, index) =>
        fresh ? { id, body: bodies[index] as Buffer, traceparent } : [],
      ),
    );
    return requests.map(({ length }) => published.splice(0, length));
  }, weigh);

  return (events, fieldOf) =>
    publish(events).catch((error: unknown) => {
      throw asRefusal(error, fieldOf);
    });
}
