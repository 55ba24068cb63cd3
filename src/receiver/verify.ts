import { types } from 'node:util';
import type { Proof } from './check.js';
import type { RequestHeaders } from './headers.js';
import { VerificationError } from './refusal.js';
import { prepareCheck, type Scheme, type Secrets } from './scheme.js';

const MAX_ID_LENGTH = 128;

export interface VerifierOptions {
  /** `standard` (Standard Webhooks) by default. */
  scheme?: Scheme;
  /** One secret, or several during a rotation. For the Ed25519 schemes, `whpk_` public keys. */
  secrets: Secrets;
  /** How far a timestamp may lie in the past or the future. 300 by default. */
  toleranceSeconds?: number;
  /** The clock, in epoch milliseconds. */
  now?: () => number;
}

export interface SignedRequest {
  headers: RequestHeaders;
  /** The body as it arrived, before any parsing. */
  body: Uint8Array | ArrayBuffer | string;
  /** The public URL with its query, for schemes that sign it: RFC 9421 and Twilio. */
  url?: string;
  /** `POST` by default. */
  method?: string;
}

export interface Verified {
  /** The key to deduplicate by: the signed event id, or a hash of the content where the scheme signs none. */
  id: string;
  /** The position in `secrets` of the one that matched. */
  secretIndex: number;
  /** Unix seconds, where the scheme signs a time. */
  timestamp: number | undefined;
  /** Parses the verified body. */
  parse: () => unknown;
}

export interface Verifier {
  (request: SignedRequest): Verified;
  /** Whether the scheme signs the URL. */
  readonly needsUrl: boolean;
}

/** Throws `VerificationError` if the request is refused, and `TypeError` for a mistake in the options. */
export function verify(options: VerifierOptions & SignedRequest): Verified {
  return createVerifier(options)(options);
}

/** Checks the options and decodes the keys once, for many requests. */
export function createVerifier(options: VerifierOptions): Verifier {
  const { scheme = 'standard', secrets, toleranceSeconds = 300, now = Date.now } = options;
  if (!Number.isFinite(toleranceSeconds) || toleranceSeconds <= 0) {
    throw new TypeError('toleranceSeconds must be a finite number above zero: the replay check has no off switch.');
  }
  const { needsUrl, prove } = prepareCheck(scheme, secrets);

  function verifier({ headers, body, url = '', method = 'POST' }: SignedRequest): Verified {
    if (needsUrl && !URL.canParse(url)) {
      throw new TypeError('This scheme signs the URL. Pass the public one as url, such as https://example.com/hooks.');
    }
    const proof = prove({ headers, body: rawBytes(body), url, method });
    // After the signature, so that this reason always means a replay or a wrong clock.
    checkTime(proof, now() / 1000, toleranceSeconds);
    const { id, secretIndex, timestamp, parse } = proof;
    if (id === '' || id.length > MAX_ID_LENGTH) {
      throw new VerificationError('invalid_id', `The event id must have 1 to ${MAX_ID_LENGTH} characters.`);
    }
    return { id, secretIndex, timestamp, parse };
  }
  verifier.needsUrl = needsUrl;
  return verifier;
}

function checkTime({ timestamp, expires = Infinity }: Proof, now: number, tolerance: number): void {
  if (timestamp === undefined || (Math.abs(now - timestamp) <= tolerance && now <= expires)) return;
  const offset = `${Math.round(Math.abs(now - timestamp))} s in the ${timestamp < now ? 'past' : 'future'}`;
  throw new VerificationError('timestamp_out_of_range', `The request is dated ${offset}: a replay, or a wrong clock.`);
}

function rawBytes(body: unknown): Buffer {
  if (types.isUint8Array(body)) return Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  if (types.isArrayBuffer(body)) return Buffer.from(body);
  if (typeof body === 'string') return Buffer.from(body);
  throw new TypeError(
    'body must be the raw bytes of the request. If a body parser ran first, read the bytes before it does: ' +
      'parsed and rewritten JSON no longer fits its signature.',
  );
}
