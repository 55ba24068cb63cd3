import {
  apiKey,
  createdApiKey,
  isOperator,
  me,
  newApiKey,
  newPortalSession,
  portalSession,
  type Caller,
} from '../schemas/api-key.js';
import { idParams, pageOf, pageQuery } from '../schemas/common.js';
import { invalidField, notFound } from '../schemas/problem.js';
import { createApiKey, deleteApiKey, listApiKeys } from '../store/api-keys.js';
import { ADMINS, allow, scopeOf, tenantFor } from './access.js';
import { noContent, type ApiParts, type App } from './parts.js';

/** No key makes one that outlives it. */
function expiryFor(maker: Caller, asked: string | null | undefined): string | null {
  if (!asked) return maker.expires_at;
  if (Date.parse(asked) <= Date.now()) throw invalidField('expires_at', 'invalid_value', 'must be in the future');
  if (maker.expires_at !== null && asked > maker.expires_at) {
    throw invalidField('expires_at', 'forbidden', `must not be after this key's own end, ${maker.expires_at}`, 403);
  }
  return asked;
}

const tenantRequired = () => invalidField('tenant', 'required', 'is required for the portal');

export function apiKeyRoutes(app: App, { db, settings }: ApiParts) {
  app.get(
    '/me',
    {
      config: allow('admin', 'publisher', 'support', 'portal'),
      schema: { operationId: 'getMe', summary: 'Describe the key in use', tags: ['api-keys'], response: { 200: me } },
    },
    ({ caller }) => {
      const ui = caller.tenant === null && settings.HOOKWRIGHT_TEMPORAL_UI_URL;
      const namespace = encodeURIComponent(settings.TEMPORAL_NAMESPACE);
      const temporal_workflows_url = ui ? `${ui}/namespaces/${namespace}/workflows` : null;
      return { ...caller, operator: isOperator(caller), temporal_workflows_url };
    },
  );

  app.post(
    '/api-keys',
    {
      config: ADMINS,
      schema: {
        operationId: 'createApiKey',
        summary: 'Make an API key',
        body: newApiKey,
        response: { 201: createdApiKey },
      },
    },
    async ({ caller, body }, reply) => {
      const { role, description = null } = body;
      const tenant = tenantFor(caller, body.tenant) ?? null;
      if (role === 'portal' && tenant === null) throw tenantRequired();
      const expires_at = expiryFor(caller, body.expires_at);
      return reply.code(201).send(await createApiKey(db, { role, tenant, description, expires_at }, caller.id));
    },
  );

  app.get(
    '/api-keys',
    {
      config: ADMINS,
      schema: {
        operationId: 'listApiKeys',
        summary: 'List API keys',
        querystring: pageQuery,
        response: { 200: pageOf(apiKey) },
      },
    },
    ({ caller, query }) => listApiKeys(db, scopeOf(caller, query.tenant), query),
  );

  app.delete(
    '/api-keys/:id',
    {
      config: ADMINS,
      schema: {
        operationId: 'deleteApiKey',
        summary: 'Delete an API key',
        params: idParams,
        response: { 204: noContent },
      },
    },
    async ({ caller, params }, reply) => {
      if (!(await deleteApiKey(db, scopeOf(caller), params.id, caller.id))) throw notFound('API key');
      return reply.code(204).send();
    },
  );

  app.post(
    '/portal-sessions',
    {
      config: ADMINS,
      schema: {
        operationId: 'createPortalSession',
        summary: "Make a short-lived link to one tenant's portal",
        body: newPortalSession,
        response: { 201: portalSession },
      },
    },
    async ({ caller, body, protocol, host }, reply) => {
      const tenant = tenantFor(caller, body.tenant);
      if (tenant === undefined) throw tenantRequired();
      const asked = new Date(Date.now() + body.expires_in_seconds * 1000).toISOString();
      const expires_at = caller.expires_at !== null && caller.expires_at < asked ? caller.expires_at : asked;
      const session = { role: 'portal', tenant, description: 'Portal session', expires_at } as const;
      const { key } = await createApiKey(db, session, caller.id);
      // Browsers send a fragment to no server and put it in no referrer.
      const url = `${settings.HOOKWRIGHT_PUBLIC_URL ?? `${protocol}://${host}`}/portal#token=${key}`;
      return reply.code(201).send({ url, expires_at });
    },
  );
}
