import { fileURLToPath } from 'node:url';
import serveFiles from '@fastify/static';
import { z } from 'zod';
import { PUBLIC } from './access.js';
import type { ApiParts, App } from './parts.js';

const ROOT = fileURLToPath(new URL('../../dist/console/', import.meta.url));

const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
  "base-uri 'none'; form-action 'none'";

/** The pages hold no data, so they need no key. They call the API as any client would. */
export function consoleRoutes(app: App, { settings }: ApiParts) {
  void app.register(serveFiles, { root: ROOT, serve: false });

  function page(path: string, framers: string[]) {
    const headers = {
      'content-security-policy': `${POLICY}; frame-ancestors ${framers.join(' ') || "'none'"}`,
      'referrer-policy': 'no-referrer',
    };
    app.get(path, { config: PUBLIC, schema: { hide: true } }, ({ url }, reply) => {
      // The page finds its files by relative URLs, which a final slash would lead astray.
      if (url.startsWith(`${path}/`)) return reply.redirect(`..${path}${url.slice(path.length + 1)}`);
      return reply.headers(headers).sendFile('index.html', { cacheControl: false });
    });
  }
  page('/', []);
  page('/portal', settings.HOOKWRIGHT_PORTAL_ORIGINS);

  const params = z.object({ file: z.string().regex(/^\w[\w.-]*$/) });
  app.get('/assets/:file', { config: PUBLIC, schema: { hide: true, params } }, (request, reply) =>
    reply.sendFile(`assets/${request.params.file}`, { maxAge: '1y', immutable: true }),
  );
}
