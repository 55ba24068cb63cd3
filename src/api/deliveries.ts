import { idParams, pageOf } from '../schemas/common.js';
import type { Caller } from '../schemas/api-key.js';
import { attempt, delivery, deliveryQuery } from '../schemas/delivery.js';
import { Refusal } from '../schemas/problem.js';
import type { Database } from '../store/database.js';
import * as store from '../store/deliveries.js';
import { MANAGERS, READERS, scopeOf, visible } from './access.js';
import type { ApiParts, App } from './parts.js';

const find = async (db: Database, caller: Caller, id: string) =>
  visible(caller, await store.readDeliveries(db, [id]), 'delivery');

const action = (operationId: string, summary: string) => ({
  operationId,
  summary,
  params: idParams,
  response: { 202: delivery },
});

export function deliveryRoutes(app: App, { db }: ApiParts) {
  app.get(
    '/deliveries',
    {
      config: READERS,
      schema: {
        operationId: 'listDeliveries',
        summary: 'List deliveries',
        querystring: deliveryQuery,
        response: { 200: pageOf(delivery) },
      },
    },
    ({ caller, query }) => store.listDeliveries(db, scopeOf(caller, query.tenant), query),
  );

  app.get(
    '/deliveries/:id',
    {
      config: READERS,
      schema: { operationId: 'getDelivery', summary: 'Read a delivery', params: idParams, response: { 200: delivery } },
    },
    ({ caller, params }) => find(db, caller, params.id),
  );

  app.get(
    '/deliveries/:id/attempts',
    {
      config: READERS,
      schema: {
        operationId: 'listAttempts',
        summary: "List a delivery's attempts, oldest first",
        params: idParams,
        response: { 200: pageOf(attempt) },
      },
    },
    async ({ caller, params }) => {
      const attempts = await store.listAttempts(db, (await find(db, caller, params.id)).id);
      // What a receiver answers can reveal internal pages.
      const data = caller.tenant === null ? attempts : attempts.map((made) => ({ ...made, response_excerpt: null }));
      return { data, next_cursor: null };
    },
  );

  app.post(
    '/deliveries/:id/replay',
    { config: READERS, schema: action('replayDelivery', 'Send the same event again, as a new delivery') },
    async ({ caller, params }, reply) => {
      const id = await store.replayDelivery(db, await find(db, caller, params.id));
      if (id === null) throw new Refusal(409, 'The endpoint is inactive or deleted. Only an active one takes replays.');
      return reply.code(202).send(await find(db, caller, id));
    },
  );

  for (const [path, config, schema, change] of [
    ['retry-now', READERS, action('retryDeliveryNow', "Make a pending delivery's next attempt now"), store.retryNow],
    ['cancel', MANAGERS, action('cancelDelivery', 'Cancel a pending delivery'), store.cancelDelivery],
  ] as const) {
    app.post(`/deliveries/:id/${path}`, { config, schema }, async ({ caller, params }, reply) => {
      const wasPending = await change(db, await find(db, caller, params.id));
      if (!wasPending) throw new Refusal(409, 'The delivery is no longer pending. To send it again, replay it.');
      return reply.code(202).send(await find(db, caller, params.id));
    });
  }
}
