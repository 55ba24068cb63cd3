import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { signatureSchemes } from '../../src/schemas/signature-schemes.js';
import { CUSTOM } from './fixtures.js';

const custom = (changes) => [{ ...CUSTOM, ...changes }];

test('every scheme that writes its own headers can be combined', () => {
  const schemes = ['hookwright', 'standard', 'standard_ed25519', 'rfc9421', 'stripe', 'github', CUSTOM];
  expect(signatureSchemes.parse(schemes)).toEqual(schemes);
});

test('the schema converts to JSON Schema, for the OpenAPI document', () => {
  expect(z.toJSONSchema(signatureSchemes)).toMatchObject({ type: 'array', minItems: 1, maxItems: 8 });
});

test.each([
  [[], 'at least one'],
  [Array(9).fill('github'), 'at most 8'],
  [['Standard'], 'must be one of hookwright, standard'],
  [[null], 'must be one of'],
  [['standard', 'standard'], 'webhook-signature a second time'],
  [['standard', 'standard_ed25519', 'standard'], 'webhook-signature a second time'],
  [['rfc9421', 'rfc9421_ed25519'], 'signature a second time'],
  [['hookwright', ...custom({ header: 'X-WEBHOOK-Signature-Next' })], 'x-webhook-signature-next a second time'],
  [custom({ timestamp_header: 'x-acme-signature' }), 'x-acme-signature a second time'],
  [custom({ header: 'X-Sig: 1' }), 'must be a header name'],
  [custom({ header: 'X-Sig\n' }), 'must be a header name'],
  ...['Host', 'content-length', 'Content-Type', 'Authorization', 'Transfer-Encoding', 'webhook-id', '__proto__'].map(
    (header) => [custom({ header }), 'the request itself needs'],
  ),
  [custom({ timestamp_header: 'Connection' }), 'the request itself needs'],
  [custom({ timestamp_header: undefined }), 'is needed when signed_content holds {timestamp}'],
  [custom({ signed_content: '{timestamp}' }), 'must hold {body}'],
  [custom({ signed_content: '{ts}.{body}' }), 'unknown placeholder {ts}'],
  [custom({ signed_content: '\0{body}' }), 'control characters'],
  [custom({ prefix: 'v1\r\nX-Other: ' }), 'control characters'],
  [custom({ algorithm: 'md5' }), 'algorithm: Invalid option'],
  [custom({ header: undefined }), 'header: Invalid input'],
  [custom({ encodng: 'hex' }), 'encodng'],
])('%j is refused with "%s"', (schemes, cause) => {
  const issues = signatureSchemes.safeParse(schemes).error?.issues ?? [];
  expect(issues.map(({ message }) => message).join('\n')).toContain(cause);
});
