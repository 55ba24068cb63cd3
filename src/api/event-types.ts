import { z } from 'zod';
import { eventType, pageOf } from '../schemas/common.js';
import { catalogueEntry, eventTypeQuery, newEventType } from '../schemas/event-type.js';
import { notFound } from '../schemas/problem.js';
import { deleteEventType, listEventTypes, putEventType } from '../store/event-types.js';
import { READERS } from './access.js';
import { noContent, type ApiParts, type App } from './parts.js';

export function eventTypeRoutes(app: App, { db }: ApiParts) {
  app.get(
    '/event-types',
    {
      config: READERS,
      schema: {
        operationId: 'listEventTypes',
        summary: 'List the catalogue of event types',
        description: 'It helps customers to choose. Publishing never requires it.',
        querystring: eventTypeQuery,
        response: { 200: pageOf(catalogueEntry) },
      },
    },
    ({ query }) => listEventTypes(db, query),
  );

  app.post(
    '/event-types',
    {
      schema: {
        operationId: 'putEventType',
        summary: 'Add or replace an event type',
        body: newEventType,
        response: { 200: catalogueEntry },
      },
    },
    ({ body }) => putEventType(db, body.name, body.description, body.example),
  );

  app.delete(
    '/event-types/:name',
    {
      schema: {
        operationId: 'deleteEventType',
        summary: 'Remove an event type',
        params: z.object({ name: eventType }),
        response: { 204: noContent },
      },
    },
    async ({ params }, reply) => {
      if (!(await deleteEventType(db, params.name))) throw notFound('event type');
      return reply.code(204).send();
    },
  );
}
