import swagger from '@fastify/swagger';
import { jsonSchemaTransform, jsonSchemaTransformObject } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { problem } from '../schemas/problem.js';
import { VERSION } from '../version.js';
import { PUBLIC, type Access } from './access.js';
import type { App } from './parts.js';

const refusal = (description: string) => ({
  description,
  content: { 'application/problem+json': { schema: problem } },
});

const PROBLEMS = {
  '4xx': refusal(
    '400 broken JSON, 401 a missing or wrong key, 403 the wrong role or tenant, 404 no such thing, 409 a conflict, ' +
      '413 too large, 422 a bad field, 429 too many portal requests.',
  ),
  503: refusal('The database is unavailable. Try again after `Retry-After` seconds.'),
};

function whoMayCall(access: Access | undefined): string {
  if (access === 'public') return 'Needs no key.';
  return access ? `Roles: ${access.join(', ')}.` : 'For the operator: an admin key that has no tenant.';
}

/** Serves a document made from the routes' zod schemas. Call it before any route is added. */
export function describeRoutes(app: App) {
  void app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Hookwright', version: VERSION, description: 'Publish events; Hookwright delivers them.' },
      components: { securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } } },
      security: [{ apiKey: [] }],
    },
    transform(route) {
      const { access } = route.route.config ?? {};
      const { schema } = route;
      const described = {
        ...schema,
        tags: schema.tags ?? [route.url.split('/')[1] ?? ''],
        description: [schema.description, whoMayCall(access)].filter(Boolean).join('\n\n'),
        response: { ...(schema.response as object), ...PROBLEMS },
        ...(access === 'public' && { security: [] }),
      };
      return jsonSchemaTransform({ ...route, schema: described });
    },
    transformObject: jsonSchemaTransformObject,
  });
}

export function openapiRoutes(app: App) {
  const schema = { summary: 'Read this document', tags: ['service'], response: { 200: z.looseObject({}) } };
  app.get('/openapi.json', { config: PUBLIC, schema }, () => ({ ...app.swagger() }));
}
