import type { Database } from './database.js';

/** Both are far more than is published between two claims, and keep what another worker claims from piling up. */
const MAX_BYTES = 8 * 1024 * 1024;
const MAX_MESSAGES = 10_000;

/** What an attempt sends of an event. */
export interface Message {
  id: string;
  body: Buffer;
  traceparent: string | null;
}

/** Reads the messages that leases name. Those that this process has just published need no trip to Postgres. */
export class Messages {
  private readonly fresh = new Map<string, Message>();
  private bytes = 0;

  constructor(private readonly db: Database) {}

  notePublished(message: Message) {
    if (this.bytes > MAX_BYTES || this.fresh.size >= MAX_MESSAGES) {
      this.fresh.clear();
      this.bytes = 0;
    }
    this.fresh.set(message.id, message);
    this.bytes += message.body.length;
  }

  /** Leaves out events that have been erased. */
  async read(ids: Set<string>): Promise<Message[]> {
    const [found, missing]: [Message[], string[]] = [[], []];
    for (const id of ids) {
      const message = this.fresh.get(id);
      if (message) found.push(message);
      else missing.push(id);
      this.fresh.delete(id);
      this.bytes -= message?.body.length ?? 0;
    }
    if (missing.length === 0) return found;
    const sql = 'SELECT id, payload, traceparent FROM hookwright.webhook_events WHERE id = ANY ($1)';
    const rows = await this.db.rows<Omit<Message, 'body'> & { payload: string }>(sql, [missing]);
    return found.concat(rows.map(({ id, payload, traceparent }) => ({ id, body: Buffer.from(payload), traceparent })));
  }
}
