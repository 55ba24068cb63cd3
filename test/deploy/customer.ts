import { expect } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { startReceiver } from '../support/receiver.js';
import type { requester } from '../support/stack.js';
import { until } from '../support/wait.js';

export type Api = ReturnType<typeof requester>;

/** An endpoint in a tenant of its own, and a receiver that counts what it takes in against what was published. */
export async function startCustomer(api: Api, tenant: string, fields = {}) {
  const [published, taken] = [[], []];
  const receiver = await startReceiver(({ body, headers }) => {
    if (customer.down) return 503;
    new Webhook(endpoint.secret).verify(body, headers);
    taken.push(headers['webhook-id']);
  });
  const { body: endpoint } = await api('POST', '/endpoints', { url: receiver.url, tenant, event_type: '*', ...fields });

  const customer = {
    down: false,
    published,
    receiver,

    async publish(through: Api, count: number) {
      const events = Array.from({ length: count }, (_, id) => ({
        tenant,
        event_type: 'order.created',
        payload: { id },
      }));
      const { status, body } = await through('POST', '/events/batch', { events });
      expect(status).toBe(202);
      published.push(...body.data.map(({ id }) => id));
    },

    async expectEachOnce(through: Api) {
      const pending = `/deliveries?tenant=${tenant}&status=pending&limit=1`;
      await until(async () => (await through('GET', pending)).body.data.length === 0, { timeout: 50_000 });
      expect(taken.toSorted()).toEqual(published.toSorted());
    },
  };
  return customer;
}
