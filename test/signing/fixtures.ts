import { createSigner, generateKeyPair, generateSecret } from '../../src/signing/index.js';
import { SCHEME_NAMES } from '../../src/signing/signer.js';

export const URL_SENT = 'https://shop.example.com/hooks?team=7';
export const BODY = '{"b": 1, "a": 25.0, "note": "café 🎉"}';

export const CUSTOM = {
  type: 'hmac',
  header: 'X-Acme-Signature',
  timestamp_header: 'X-Acme-Time',
  signed_content: '{url}|{timestamp}|{body}|{id}',
  algorithm: 'sha512',
  encoding: 'base64url',
  prefix: 'acme ',
};

/** Rows of name and scheme, for `test.each`. */
export const SENDER_SCHEMES = [...SCHEME_NAMES.map((name) => [name, name]), ['custom', CUSTOM]];

export const newKeys = () => ({ secret: generateSecret(), ...generateKeyPair() });
export const nowSeconds = () => Math.floor(Date.now() / 1000);

/** What a receiver of this scheme is given. */
export const heldBy = (scheme, keys) => (String(scheme).endsWith('_ed25519') ? keys.public_key : keys.secret);

export function signed(scheme, keys, { id = 'evt_1', timestamp = nowSeconds(), url = URL_SENT, body = BODY } = {}) {
  const bytes = Buffer.from(body);
  return { url, body: bytes, headers: createSigner([scheme], keys)({ id, timestamp, url, body: bytes }) };
}

/** 'accepted', or the refusal's reason. Any other error fails the test. */
export function outcome(attempt) {
  try {
    attempt();
    return 'accepted';
  } catch (error) {
    if (error.name !== 'VerificationError') throw error;
    return error.reason;
  }
}
