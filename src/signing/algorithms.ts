import { createHmac, sign, timingSafeEqual, verify } from 'node:crypto';
import { decodePrivateKey, decodePublicKey, decodeSecret, type SigningKeys } from './keys.js';

export const HASHES = ['sha256', 'sha512', 'sha1'] as const;
export const ENCODINGS = ['hex', 'base64', 'base64url'] as const;

export interface Algorithm {
  algorithm: (typeof HASHES)[number] | 'ed25519';
  encoding: (typeof ENCODINGS)[number];
  /** Key the HMAC with the bytes that a `whsec_` secret encodes, not with its text. */
  decodesSecret?: boolean;
}

/** The bytes to sign, in pieces, so that an HMAC never copies the body. */
export type Content = readonly (string | Uint8Array)[];
export type Sign = (content: Content) => string;
/** Whether any of the signatures is this key's for the content. */
export type Match = (content: Content, signatures: readonly string[]) => boolean;

export function signWith(algorithm: Algorithm, keys: SigningKeys): Sign {
  if (algorithm.algorithm !== 'ed25519') return hmacWith(algorithm, keys.secret);
  const key = decodePrivateKey(keys.private_key);
  return (content) => sign(null, join(content), key).toString(algorithm.encoding);
}

/** `secret` is what a receiver holds: the shared secret, or for Ed25519 the public key. */
export function matchWith(algorithm: Algorithm, secret: string): Match {
  if (algorithm.algorithm === 'ed25519') {
    const key = decodePublicKey(secret);
    return (content, signatures) => {
      const data = join(content);
      return signatures.some((signature) => {
        const bytes = Buffer.from(signature, algorithm.encoding);
        // Node's decoder skips what it can't read, so many texts would otherwise pass as one signature.
        return bytes.toString(algorithm.encoding) === signature && verify(null, data, key, bytes);
      });
    };
  }
  const hmac = hmacWith(algorithm, secret);
  return (content, signatures) => {
    const expected = Buffer.from(hmac(content));
    return signatures.some((signature) => {
      const given = Buffer.from(signature);
      return given.length === expected.length && timingSafeEqual(given, expected);
    });
  };
}

export function hmacWith({ algorithm, encoding, decodesSecret }: Algorithm, secret: string): Sign {
  // A copy, since a small Buffer would pin Node's 8 KB pool for as long as the signer is cached.
  const key = new Uint8Array(decodesSecret ? decodeSecret(secret) : Buffer.from(secret));
  return (content) => {
    const hmac = createHmac(algorithm, key);
    for (const piece of content) if (piece.length > 0) hmac.update(piece);
    return hmac.digest(encoding);
  };
}

function join(content: Content): Buffer {
  return Buffer.concat(content.map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece)));
}
