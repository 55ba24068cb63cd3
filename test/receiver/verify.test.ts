import { expect, test } from '@jest/globals';
import { createVerifier, verify } from '../../src/receiver/index.js';
import { BODY, CUSTOM, heldBy, newKeys, outcome, SENDER_SCHEMES, signed } from '../signing/fixtures.js';

const [keys, other] = [newKeys(), newKeys()];
const SENT = 1_700_000_000;
const TIMED = SENDER_SCHEMES.filter(([name]) => name !== 'github');

const receivedAt = (seconds, scheme, request, options = {}) =>
  outcome(() => verify({ ...request, scheme, secrets: heldBy(scheme, keys), now: () => seconds * 1000, ...options }));

test.each(TIMED)('ATK-11: a captured %s request fails after five minutes, or with its time replaced', (_, scheme) => {
  const request = signed(scheme, keys, { timestamp: SENT });
  expect(receivedAt(SENT + 300, scheme, request)).toBe('accepted');
  expect(receivedAt(SENT + 301, scheme, request)).toBe('timestamp_out_of_range');

  const headers = JSON.parse(JSON.stringify(request.headers).replaceAll(String(SENT), String(SENT + 1)));
  expect(receivedAt(SENT + 1, scheme, { ...request, headers })).toBe('signature_mismatch');
});

test.each(SENDER_SCHEMES)('ATK-12: a %s request signed with another secret fails', (_, scheme) => {
  expect(receivedAt(SENT, scheme, signed(scheme, keys, { timestamp: SENT }))).toBe('accepted');
  expect(receivedAt(SENT, scheme, signed(scheme, other, { timestamp: SENT }))).toBe('signature_mismatch');
});

test.each(SENDER_SCHEMES)('%s says which secret matched, and parses any JSON value', (_, scheme) => {
  const verifier = createVerifier({ scheme, secrets: [heldBy(scheme, other), heldBy(scheme, keys)] });
  expect(verifier(signed(scheme, other)).secretIndex).toBe(0);
  expect(verifier(signed(scheme, keys)).secretIndex).toBe(1);
  for (const body of [BODY, ' [1]', '"a=b"', 'null']) {
    expect(verifier(signed(scheme, keys, { body })).parse()).toEqual(JSON.parse(body));
  }
});

test('the tolerance holds for the future too, and can be changed', () => {
  const request = signed('standard', keys, { timestamp: SENT });
  expect(receivedAt(SENT - 300, 'standard', request)).toBe('accepted');
  expect(receivedAt(SENT - 301, 'standard', request)).toBe('timestamp_out_of_range');
  expect(receivedAt(SENT + 600, 'standard', request, { toleranceSeconds: 600 })).toBe('accepted');
});

test("a wider tolerance does not outlast RFC 9421's expires", () => {
  const request = signed('rfc9421', keys, { timestamp: SENT });
  expect(receivedAt(SENT + 301, 'rfc9421', request, { toleranceSeconds: 600 })).toBe('timestamp_out_of_range');
});

test('headers may be in any case or a Headers, and the body text, a view or an ArrayBuffer', () => {
  const { headers, body } = signed('standard', keys);
  const upper = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toUpperCase(), [value]]));
  for (const request of [
    { headers: upper, body: BODY },
    { headers: new Headers(headers), body: new Uint8Array(body).buffer },
    { headers, body: new Uint8Array([0, ...body]).subarray(1) },
  ]) {
    expect(verify({ ...request, secrets: keys.secret }).id).toBe('evt_1');
  }
});

test.each([
  ['', 'invalid_id'],
  ['evt.1', 'invalid_id'],
  ['e'.repeat(129), 'invalid_id'],
  ['e'.repeat(128), 'accepted'],
])('the signed id %j is %s', (id, expected) => {
  expect(receivedAt(SENT, 'standard', signed('standard', keys, { id, timestamp: SENT }))).toBe(expected);
});

test('the id rests on signed bytes alone', () => {
  const idOf = (scheme, body, id) => verify({ ...signed(scheme, keys, { body, id }), scheme, secrets: keys.secret }).id;
  for (const scheme of ['hookwright', 'github']) {
    expect(idOf(scheme, '[1]', 'evt_1')).toBe(idOf(scheme, '[1]', 'evt_2'));
    expect(idOf(scheme, '[1]', 'evt_1')).not.toBe(idOf(scheme, '[2]', 'evt_1'));
  }
  expect(idOf('stripe', '{"object":"event","id":"evt_9"}')).toBe('evt_9');
  expect(idOf('stripe', '{"id":"ord_1","paid":false}')).not.toBe(idOf('stripe', '{"id":"ord_1","paid":true}'));
});

test('a header with more signatures than any rotation needs is refused unchecked', () => {
  const request = signed('standard_ed25519', keys, { timestamp: SENT });
  request.headers['webhook-signature'] = Array(17).fill(request.headers['webhook-signature']).join(' ');
  expect(receivedAt(SENT, 'standard_ed25519', request)).toBe('malformed_header');
});

test.each([['{"card": 4242'], [Buffer.from([0x22, 0xff, 0x22])]])(
  'a signed body %j verifies, then fails to parse',
  (body) => {
    const { parse } = verify({ ...signed('standard', keys, { body }), secrets: keys.secret });
    expect(parse).toThrow('The signature is valid, but the body is not JSON in UTF-8.');
  },
);

test.each([
  [{ secrets: undefined }, 'secrets[0] is missing or empty'],
  [{ secrets: ['a secret', ''] }, 'secrets[1] is missing or empty'],
  [{ secrets: 'whsec_' }, 'missing or empty'],
  [{ secrets: [] }, 'secrets is empty'],
  [{ secrets: 'a secret\n' }, 'white space'],
  [{ secrets: 'whpk_AAAA' }, 'is a public key'],
  [{ scheme: 'standard_ed25519' }, 'needs an Ed25519 key: whpk_'],
  [{ scheme: 'constructor' }, 'The scheme is unknown'],
  [{ scheme: { ...CUSTOM, signed_content: '{id}' } }, 'must hold {body}'],
  [{ scheme: { ...CUSTOM, timestamp_header: undefined } }, 'needs a timestamp_header'],
  [{ scheme: { ...CUSTOM, encoding: undefined } }, 'and an encoding'],
  ...[0, -1, Infinity, NaN].map((toleranceSeconds) => [{ toleranceSeconds }, 'no off switch']),
])('%j is an error at set-up', (options, cause) => {
  expect(() => createVerifier({ secrets: keys.secret, ...options })).toThrow(cause);
});

test("a parsed body and a missing URL are named as the caller's mistakes", () => {
  const request = { ...signed('rfc9421', keys), scheme: 'rfc9421', secrets: keys.secret };
  expect(() => verify({ ...request, body: JSON.parse(BODY) })).toThrow('If a body parser ran first');
  expect(() => verify({ ...request, url: '/hooks' })).toThrow('This scheme signs the URL');
});
