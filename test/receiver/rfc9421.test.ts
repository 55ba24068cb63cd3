import { createHash, createPrivateKey, createPublicKey } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { createSigner as librarySigner, createVerifier, httpbis } from 'http-message-signatures';
import { verify } from '../../src/receiver/index.js';
import { readDictionary, readSignatureInput } from '../../src/receiver/schemes/signature-input.js';
import { signWith } from '../../src/signing/algorithms.js';
import { createSigner } from '../../src/signing/index.js';
import { contentDigest, keyId, RFC9421_SCHEMES } from '../../src/signing/rfc9421.js';
import { BODY, heldBy, newKeys, nowSeconds, outcome, URL_SENT } from '../signing/fixtures.js';

// The keys of RFC 9421, appendix B.1.4 and B.1.5.
const JWK = {
  kty: 'OKP',
  crv: 'Ed25519',
  d: 'n4Ni-HpISpVObnQMW0wOhCKROaIKqKtW_2ZYb2p9KcU',
  x: 'JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs',
};
const SHARED = 'uzvJfB4u3N0Jy4T7NZ75MDVcr8zSTInedJtkgcu46YW4XByzNJjxBdtjUkdJPBtbmHhIDi6pcl8jsasjlTMtDQ==';
const base64 = (text) => Buffer.from(text, 'base64url').toString('base64');
const keys = { secret: `whsec_${SHARED}`, private_key: `whsk_${base64(JWK.d)}`, public_key: `whpk_${base64(JWK.x)}` };

test.each([
  [
    'B.2.5',
    'rfc9421',
    '("date" "@authority" "content-type");created=1618884473;keyid="test-shared-secret"',
    'pxcQw6G3AjtMBQjwo8XzkZf/bws5LelbaMk5rGIGtE8=',
  ],
  [
    'B.2.6',
    'rfc9421_ed25519',
    '("date" "@method" "@path" "@authority" "content-type" "content-length");created=1618884473;keyid="test-key-ed25519"',
    'wqcAqbmYJ2ji2glfAMaRy4gruYYnx2nEFN2HN6jrnDnQCK1u02Gb04v9EDgwUPiu4A0w6vuQv5lIp5WPpBKRCw==',
  ],
])('vector %s is reproduced and matched, then refused for leaving the body unsigned', (_, scheme, input, signature) => {
  const headers = {
    date: 'Tue, 20 Apr 2021 02:07:55 GMT',
    'content-type': 'application/json',
    'content-length': '18',
    'signature-input': `sig=${input}`,
    signature: `sig=:${signature}:`,
  };
  const request = { method: 'POST', url: 'https://example.com/foo?param=Value&Pet=dog', headers, body: '' };
  const { base } = readSignatureInput(readDictionary(headers, 'signature-input').get('sig'), request);
  expect(signWith(RFC9421_SCHEMES[scheme], keys)([base])).toBe(signature);

  const check = (held) => outcome(() => verify({ ...request, scheme, secrets: heldBy(scheme, held) }));
  expect([check(keys), check(newKeys())]).toEqual(['insufficient_coverage', 'signature_mismatch']);
});

test("Content-Digest matches RFC 9530's example", () => {
  const digest = contentDigest(Buffer.from('{"hello": "world"}\n'));
  expect(digest).toBe('sha-256=:RK/0qy18MlBSVnWgjwz6lZEWjP/lF5HF9bvEF8FabDg=:');
});

const privateKey = createPrivateKey({ key: JWK, format: 'jwk' });
const sharedKey = Buffer.from(SHARED, 'base64');

describe.each([
  ['rfc9421', 'hmac-sha256', sharedKey, sharedKey],
  ['rfc9421_ed25519', 'ed25519', privateKey, createPublicKey(privateKey)],
])('%s and http-message-signatures', (scheme, alg, signingKey, verifyingKey) => {
  const FIELDS = ['@method', '@target-uri', 'content-digest', 'webhook-id'];
  const PARAMS = ['created', 'expires', 'keyid', 'nonce', 'alg'];
  const check = (request) => outcome(() => verify({ body: BODY, ...request, scheme, secrets: heldBy(scheme, keys) }));

  function librarySigns({ hash = 'sha512', headers = {}, ...config } = {}) {
    const digest = `${hash.replace('sha', 'sha-')}=:${createHash(hash).update(BODY).digest('base64')}:`;
    const key = librarySigner(signingKey, alg, 'any-name');
    return httpbis.signMessage(
      { key, fields: FIELDS, params: PARAMS, paramValues: { nonce: 'n1' }, ...config },
      { method: 'POST', url: URL_SENT, headers: { 'content-digest': digest, 'webhook-id': 'evt_1', ...headers } },
    );
  }

  test('the library accepts what we send, during an overlap too', async () => {
    const ours = keyId(heldBy(scheme, keys));
    const keyLookup = async ({ keyid }) => (keyid === ours ? { verify: createVerifier(verifyingKey, alg) } : null);
    const config = { keyLookup, requiredFields: FIELDS, requiredParams: PARAMS };
    for (const previous of [undefined, { ...newKeys(), expires_at: Infinity }]) {
      const message = { id: 'evt_1', timestamp: nowSeconds(), url: URL_SENT, body: Buffer.from(BODY) };
      const request = { method: 'POST', url: URL_SENT, headers: createSigner([scheme], keys, previous)(message) };
      expect(await httpbis.verifyMessage(config, request)).toBe(true);
      expect(await httpbis.verifyMessage(config, { ...request, method: 'PUT' })).toBe(false);
    }
  });

  test('we accept what the library sends, for that method, URL and body alone', async () => {
    const request = await librarySigns();
    expect(check(request)).toBe('accepted');
    expect(check({ ...request, method: 'PUT' })).toBe('signature_mismatch');
    expect(check({ ...request, url: `${URL_SENT}0` })).toBe('signature_mismatch');
    expect(check({ ...request, body: '{}' })).toBe('digest_mismatch');
  });

  test("a signature with base64's spare bits changed is refused", async () => {
    const request = await librarySigns();
    const nextLetter = (letter) => String.fromCharCode(letter.charCodeAt(0) + 1);
    request.headers.Signature = request.headers.Signature.replace(/\w(?==+:$)/, nextLetter);
    expect(check(request)).toBe('signature_mismatch');
  });

  test("a proxy's signature beside the sender's does no harm", async () => {
    const headers = { 'signature-input': 'proxy=("x-absent")', signature: 'proxy=:AAAA:' };
    expect(check(await librarySigns({ headers }))).toBe('accepted');
  });

  test.each([
    [{ fields: ['@method', '@scheme', '@authority', '@path', '@query', 'content-digest'] }, 'accepted'],
    [{ fields: ['@method', '@authority', '@request-target', 'content-digest'] }, 'accepted'],
    [{ fields: ['@method', '@authority', '@path', 'content-digest'] }, 'insufficient_coverage'],
    ...FIELDS.slice(0, 3).map((left) => [{ fields: FIELDS.filter((f) => f !== left) }, 'insufficient_coverage']),
    ...PARAMS.slice(0, 4).map((left) => [{ params: PARAMS.filter((p) => p !== left) }, 'insufficient_coverage']),
    [{ hash: 'md5' }, 'digest_mismatch'],
    [{ paramValues: { nonce: 'n1', alg: 'rsa-pss-sha512' } }, 'signature_mismatch'],
  ])('a signature with %j is %s', async (config, expected) => {
    expect(check(await librarySigns(config))).toBe(expected);
  });
});
