import { readJsonBody } from '../schemas/payload-text.js';
import { Refusal } from '../schemas/problem.js';
import type { App } from './parts.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** The exact text of each payload in the body. */
    payloads: string[];
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

function decode(bytes: Buffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new Refusal(400, 'The body is not valid UTF-8.');
  }
}

/** Every body is JSON, whatever type `curl -d` gave it. An absent one counts as `{}`. */
export function parseJsonBodies(app: App) {
  app.decorateRequest('payloads');
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, (request, bytes, done) => {
    if (bytes.length === 0) {
      done(null, undefined);
      return;
    }
    try {
      const { value, payloads } = readJsonBody(decode(bytes));
      request.payloads = payloads;
      done(null, value);
    } catch (error) {
      done(error as Error);
    }
  });
  app.addHook('preValidation', (request, _reply, done) => {
    if (request.body === undefined) request.body = {};
    done();
  });
}
