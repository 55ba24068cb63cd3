import { hash } from 'node:crypto';
import { hmacWith, type Algorithm } from './algorithms.js';

export const RFC9421_SCHEMES = {
  rfc9421: { alg: 'hmac-sha256', algorithm: 'sha256', encoding: 'base64', decodesSecret: true },
  rfc9421_ed25519: { alg: 'ed25519', algorithm: 'ed25519', encoding: 'base64' },
} as const satisfies Record<string, Algorithm & { alg: string }>;

export type Rfc9421Scheme = keyof typeof RFC9421_SCHEMES;

export function isRfc9421(scheme: unknown): scheme is Rfc9421Scheme {
  return typeof scheme === 'string' && Object.hasOwn(RFC9421_SCHEMES, scheme);
}

/** Section 2.5. `parameters` is the signature's member of `Signature-Input`. */
export function signatureBase(components: readonly (readonly [name: string, value: string])[], parameters: string) {
  return `${components.map(([name, value]) => `"${name}": ${value}\n`).join('')}"@signature-params": ${parameters}`;
}

/** RFC 9530. */
export function contentDigest(body: Uint8Array): string {
  return `sha-256=:${hash('sha256', body, 'base64')}:`;
}

/** Names a key by what its receiver holds, the secret or the public key, without revealing it. */
export function keyId(secret: string): string {
  return hmacWith({ algorithm: 'sha256', encoding: 'hex' }, secret)(['keyid']).slice(0, 16);
}
