import type { Database } from '../store/database.js';
import { readDeliveries } from '../store/deliveries.js';
import type { Publish } from '../store/publisher.js';
import type { Assignments } from './assignments.js';
import type { Attempt } from './attempt.js';
import { Batch } from './batch.js';
import type { HeldAttempts } from './held-attempts.js';
import { outcomeOf, withoutRetry, type DeliveryResult, type Lease, type Outcome } from './outcome.js';
import type { Pacer } from './pacer.js';
import { storeEvent } from './store-event.js';

export interface ActivityParts {
  db: Database;
  held: HeldAttempts;
  pacer: Pacer;
  attempts: Assignments<Attempt>;
  batches: Assignments<Batch>;
  publish: Publish;
  claimRetry: (deliveryId: string, attempts: number) => Promise<Lease | null>;
}

export type Activities = ReturnType<typeof createActivities>;

export function createActivities({ db, held, pacer, attempts, batches, publish, claimRetry }: ActivityParts) {
  const storedOutcome = async (id: string) => outcomeOf((await readDeliveries(db, [id]))[0]);

  /** A step's result sets its workflow running again, so a backlog's is held back while others go first. */
  async function politely<Result>(lease: Lease, step: Result | Promise<Result>): Promise<Result> {
    const result = await step;
    if (attempts.get(lease)?.grant.backlog) await pacer.giveWay();
    return result;
  }

  return {
    async validateTarget(lease: Lease) {
      if (!attempts.get(lease)) {
        const [adopted] = await held.adopt(lease, true);
        if (adopted) attempts.set(lease, adopted);
      }
      return politely(lease, attempts.get(lease)?.validate() ?? 'no_lease');
    },

    signRequest: (lease: Lease) => politely(lease, attempts.get(lease)?.sign() ?? 'no_lease'),

    async sendRequest(lease: Lease) {
      const attempt = attempts.get(lease);
      const answer = await (attempt?.send() ?? 'no_lease');
      if (answer === 'no_lease') return answer;
      // The answer is being recorded already. Only the end of its workflow waits.
      if (attempt?.grant.backlog) await pacer.turn('end');
      return { status_code: answer.status_code, error_code: answer.ok ? undefined : answer.error_code };
    },

    async recordAttempt(lease: Lease): Promise<Outcome | DeliveryResult> {
      const attempt = attempts.get(lease);
      const outcome = attempt && (await politely(lease, held.finish(attempt)));
      if (!outcome) return storedOutcome(lease.id);
      return attempt.timed ? outcome : withoutRetry(outcome);
    },

    async claimRetry(deliveryId: string, made: number): Promise<{ status: 'leased'; lease: Lease } | DeliveryResult> {
      const lease = await claimRetry(deliveryId, made);
      return lease ? { status: 'leased', lease } : withoutRetry(await storedOutcome(deliveryId));
    },

    async sendBatch(lease: Lease) {
      const assigned = batches.get(lease);
      if (assigned) return assigned.run();
      const adopted = new Batch(held);
      void adopted.add(await held.adopt(lease, false));
      adopted.close();
      return adopted.run();
    },

    storeEvent: (text: string | undefined, defaultKey: string) => storeEvent(publish, text, defaultKey),
  };
}
