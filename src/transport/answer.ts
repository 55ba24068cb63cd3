import type { Reply } from './exchange.js';
import type { Failure } from './failure.js';

const EXCERPT_BYTES = 1024;

export type Answer = { ok: true; status_code: number; response_excerpt: string } | Failure;

/** `secrets` are blanked out of the excerpt, since some receivers echo the request. */
export function toAnswer(reply: Reply | Failure, secrets: readonly string[]): Answer {
  if (!reply.ok) return reply;
  const { status: status_code, retryAfter } = reply;
  const response_excerpt = reply.chunks.length === 0 ? '' : excerpt(reply.chunks, secrets);
  if (status_code < 300) return { ok: true, status_code, response_excerpt };

  const advice = status_code < 400 ? " Redirects are not followed: set the endpoint's URL to the final one." : '';
  return {
    ok: false,
    error_code: 'http_status',
    error: `The receiver answered HTTP ${status_code}.${advice}`,
    status_code,
    response_excerpt,
    ...(retryAfter !== undefined && { retry_after: retryAfter }),
  };
}

function excerpt(chunks: Buffer[], secrets: readonly string[]): string {
  // Secrets go before the cut, which could otherwise leave half of one.
  const body = Buffer.concat(chunks).toString('utf8', 0, secrets.length > 0 ? undefined : EXCERPT_BYTES + 3);
  const text = secrets
    .reduce((rest, secret) => (secret ? rest.replaceAll(secret, '[redacted]') : rest), body)
    .slice(0, EXCERPT_BYTES)
    // Postgres cannot store NUL in text.
    .replaceAll('\0', '\uFFFD');
  if (text.length * 3 <= EXCERPT_BYTES) return text;
  // `write` stops before a character that does not fit. Copying also lets go of the long string behind the slice.
  const bytes = Buffer.allocUnsafe(EXCERPT_BYTES);
  return bytes.toString('utf8', 0, bytes.write(text));
}
