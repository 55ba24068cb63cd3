import { createHash, createHmac } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createVerifier } from '../../src/receiver/index.js';
import { decodePrivateKey, publicKeyOf } from '../../src/signing/keys.js';
import { BODY, heldBy, outcome, SENDER_SCHEMES, signed, URL_SENT } from '../signing/fixtures.js';

const SETTINGS = { seed: 9421, numRuns: 250 };
const SENT = 1_700_000_000;
const seed = Buffer.alloc(32, 7).toString('base64');
const private_key = `whsk_${seed}`;
const keys = { secret: `whsec_${seed}`, private_key, public_key: publicKeyOf(decodePrivateKey(private_key)) };

const hmac = (hash, text, encoding) => createHmac(hash, keys.secret).update(text).digest(encoding);
const twilioUrl = `${URL_SENT}&bodySHA256=${createHash('sha256').update(BODY).digest('hex')}`;
const foreign = (headers, url = URL_SENT, body = BODY) => ({ headers, url, body: Buffer.from(body) });

function ours(scheme) {
  const request = signed(scheme, keys, { timestamp: SENT });
  if (['hookwright', 'stripe', 'github'].includes(scheme)) delete request.headers['webhook-id'];
  return request;
}

// Each request holds only what its scheme signs.
describe.each([
  ...SENDER_SCHEMES.map(([name, scheme]) => [name, scheme, ours(scheme)]),
  [
    'slack',
    'slack',
    foreign({
      'x-slack-request-timestamp': String(SENT),
      'x-slack-signature': `v0=${hmac('sha256', `v0:${SENT}:${BODY}`, 'hex')}`,
    }),
  ],
  ['shopify', 'shopify', foreign({ 'x-shopify-hmac-sha256': hmac('sha256', BODY, 'base64') })],
  ['twilio JSON', 'twilio', foreign({ 'x-twilio-signature': hmac('sha1', twilioUrl, 'base64') }, twilioUrl)],
  [
    'twilio form',
    'twilio',
    foreign({ 'x-twilio-signature': hmac('sha1', `${URL_SENT}To12`, 'base64') }, URL_SENT, 'To=12'),
  ],
])('%s', (_, scheme, request) => {
  const verifier = createVerifier({ scheme, secrets: heldBy(scheme, keys), now: () => SENT * 1000 });
  const check = (changes) => outcome(() => verifier({ ...request, ...changes }));
  const withHeader = (name, value) => ({ headers: { ...request.headers, [name]: value } });
  const headerName = fc.constantFrom(...Object.keys(request.headers));
  const change = fc.record({ at: fc.nat(), by: fc.integer({ min: 1, max: 255 }) });

  function changed(original, { at, by }) {
    const bytes = Buffer.from(original);
    bytes[at % bytes.length] ^= by;
    return bytes;
  }

  test('the untouched request passes', () => {
    expect(check({})).toBe('accepted');
  });

  test('any changed byte of the body fails', () => {
    const fails = (edit) => check({ body: changed(request.body, edit) }) !== 'accepted';
    fc.assert(fc.property(change, fails), SETTINGS);
  });

  test('any changed byte of a header fails', () => {
    const fails = (name, edit) =>
      check(withHeader(name, changed(request.headers[name], edit).toString('latin1'))) !== 'accepted';
    fc.assert(fc.property(headerName, change, fails), SETTINGS);
  });

  test('no header, however malformed, throws anything but the one refusal', () => {
    const token = fc.constantFrom(
      ...'sig1= ( ) ; , : = " ? @ % \\ . - t= v1= v1, v1a, :AA==: ;created= ;x=@999999999999999 ;x=%"%ff" 1.5'.split(
        ' ',
      ),
      ...[' ', '"__proto__"', '"constructor"', '"@status"', '"@method"', '"date";sf', '9'.repeat(20)],
    );
    const junk = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: token, maxLength: 4 }));
    const spliced = (name) =>
      fc.tuple(junk, fc.nat(), fc.nat(4)).map(([text, at, cut]) => {
        const value = request.headers[name];
        const start = at % (value.length + 1);
        return value.slice(0, start) + text + value.slice(start + cut);
      });
    const malformed = headerName.chain((name) =>
      fc.oneof(spliced(name), junk, fc.array(junk), fc.constant(undefined)).map((value) => withHeader(name, value)),
    );
    // `check` lets any other error through.
    const neverThrows = fc.property(malformed, (changes) => typeof check(changes) === 'string');
    fc.assert(neverThrows, SETTINGS);
  });
});
