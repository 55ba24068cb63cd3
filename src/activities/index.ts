import type { Database } from '../store/database.js';
import { readDeliveries } from '../store/deliveries.js';
import type { Publish } from '../store/publisher.js';
import type { Assignments } from './assignments.js';
import type { Attempt } from './attempt.js';
import { Batch } from './batch.js';
import type { HeldAttempts } from './held-attempts.js';
import { outcomeOf, type DeliveryResult, type Lease } from './outcome.js';
import { storeEvent } from './store-event.js';

export interface ActivityParts {
  db: Database;
  held: HeldAttempts;
  attempts: Assignments<Attempt>;
  batches: Assignments<Batch>;
  publish: Publish;
  claimRetry: (deliveryId: string, attempts: number) => Promise<Lease | null>;
}

export type Activities = ReturnType<typeof createActivities>;

export function createActivities({ db, held, attempts, batches, publish, claimRetry }: ActivityParts) {
  const storedOutcome = async (id: string) => outcomeOf((await readDeliveries(db, [id]))[0]);

  return {
    async validateTarget(lease: Lease) {
      if (!attempts.get(lease)) {
        const [adopted] = await held.adopt(lease, true);
        if (adopted) attempts.set(lease, adopted);
      }
      return (await attempts.get(lease)?.validate()) ?? 'no_lease';
    },

    signRequest: (lease: Lease) => Promise.resolve(attempts.get(lease)?.sign() ?? 'no_lease'),

    async sendRequest(lease: Lease) {
      const answer = await (attempts.get(lease)?.send() ?? 'no_lease');
      if (answer === 'no_lease') return answer;
      return { status_code: answer.status_code, error_code: answer.ok ? undefined : answer.error_code };
    },

    async recordAttempt(lease: Lease) {
      const attempt = attempts.get(lease);
      const outcome = attempt && (await (attempt.outcome ?? held.release([attempt])));
      return outcome ?? storedOutcome(lease.id);
    },

    async claimRetry(deliveryId: string, made: number): Promise<{ status: 'leased'; lease: Lease } | DeliveryResult> {
      const lease = await claimRetry(deliveryId, made);
      if (lease) return { status: 'leased', lease };
      const outcome = await storedOutcome(deliveryId);
      return outcome.status === 'retrying' ? { status: 'parked', attempts: outcome.attempts } : outcome;
    },

    async sendBatch(lease: Lease) {
      const assigned = batches.get(lease);
      if (assigned) return assigned.run();
      const adopted = new Batch((attempt) => held.release([attempt]));
      void adopted.add(await held.adopt(lease, false));
      adopted.close();
      return adopted.run();
    },

    storeEvent: (text: string | undefined, defaultKey: string) => storeEvent(publish, text, defaultKey),
  };
}
