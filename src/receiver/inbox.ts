import { types } from 'node:util';
import { ADVANCE_VERSION, CREATE_TABLES, PRUNE, RECORD_ID } from './inbox-sql.js';
import type { Webhook } from './receive.js';
import { VerificationError } from './refusal.js';
import { inTransaction, type Pool, type PoolClient } from './transaction.js';

/** Each new id removes up to this many expired ones, so the table needs no scheduled job. */
const PRUNED_PER_EVENT = 20;

export interface InboxOptions {
  /** Names the sender and this use of it. Ids and versions are kept apart by source. */
  source?: string;
  /** How long an id is remembered. 100 by default, longer than Hookwright keeps an event to replay. */
  retentionDays?: number;
}

export interface InboxSteps<Payload, Client> {
  /** Whether the event's account owns what the event touches. If not, the request is refused and leaves no trace. */
  owns?: (webhook: Webhook<Payload>, transaction: Client) => boolean | Promise<boolean>;
  /** What the event updates, and to which version. An event older than the stored version is dropped. */
  version?: (webhook: Webhook<Payload>) => { resource: string; version: number | bigint | Date } | undefined;
  /** What it writes through `transaction` commits together with the event's id, or not at all. */
  handle: (webhook: Webhook<Payload>, transaction: Client) => unknown;
}

export type InboxOutcome = 'handled' | 'duplicate' | 'stale';

export interface Inbox<Client> {
  /** Creates `webhook_inbox` and `webhook_versions` if they are missing. */
  migrate(): Promise<void>;
  /** Makes an `onEvent` that runs `handle` once for each event. */
  once<Payload = unknown>(steps: InboxSteps<Payload, Client>): (webhook: Webhook<Payload>) => Promise<InboxOutcome>;
}

export function createInbox<Client extends PoolClient>(pool: Pool<Client>, options: InboxOptions = {}): Inbox<Client> {
  const { source = 'default', retentionDays = 100 } = options;
  if (!Number.isInteger(retentionDays) || retentionDays < 1) {
    throw new TypeError('retentionDays must be a whole number of days, 1 or more.');
  }
  return {
    async migrate() {
      await inTransaction(pool, (transaction) => transaction.query(CREATE_TABLES));
    },

    once: (steps) => (webhook) =>
      inTransaction(pool, async (transaction): Promise<InboxOutcome> => {
        const recorded = await transaction.query(RECORD_ID, [source, webhook.id]);
        if (recorded.rowCount === 0) return 'duplicate';
        // Before the version, or a stranger's event could raise it and shut out the owner's.
        if (steps.owns && !(await steps.owns(webhook, transaction))) {
          throw new VerificationError('not_owner', "The event's account does not own what the event touches.");
        }
        await transaction.query(PRUNE, [source, retentionDays, PRUNED_PER_EVENT]);
        const update = steps.version?.(webhook);
        if (update) {
          const advanced = await transaction.query(ADVANCE_VERSION, [source, update.resource, rank(update.version)]);
          if (advanced.rowCount === 0) return 'stale';
        }
        await steps.handle(webhook, transaction);
        return 'handled';
      }),
  };
}

function rank(version: unknown): string {
  const value = types.isDate(version) ? version.getTime() : version;
  // Postgres sorts NaN above every number: stored once, it would drop all later updates.
  if (typeof value === 'bigint' || Number.isFinite(value)) return String(value);
  throw new TypeError('version must be a finite number, a bigint or a valid Date. Does the payload have that field?');
}
