import { parse } from 'node:querystring';
import { VerificationError } from './refusal.js';

export function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(body));
  } catch {
    // The parser's own message quotes the payload.
    throw new VerificationError('invalid_payload', 'The signature is valid, but the body is not JSON in UTF-8.');
  }
}

/** A name that repeats gives a list. */
export function parseForm(body: Buffer) {
  return parse(body.toString(), '&', '=', { maxKeys: 0 });
}

/** Slack and GitHub send either. `Content-Type` is not signed, so the body decides: no JSON starts with `name=`. */
export function parseJsonOrForm(body: Buffer): unknown {
  return /^\w+=/.test(body.toString('latin1', 0, 64)) ? parseForm(body) : parseJson(body);
}

/** The members of a JSON object, and none for any other body. */
export function topLevelFields(body: Buffer): Record<string, unknown> {
  try {
    return Object(parseJson(body)) as Record<string, unknown>;
  } catch {
    return {};
  }
}
