import { z } from 'zod';
import { ENCODINGS, HASHES } from '../signing/algorithms.js';
import { headersOf, SCHEME_NAMES, type SignatureScheme } from '../signing/signer.js';
import { templateFault } from '../signing/template.js';
import { HEADER_NAME, mayCarrySignature } from './headers.js';

const MAX_SCHEMES = 8;

const headerName = z
  .string()
  .max(64)
  .regex(HEADER_NAME, 'must be a header name, such as X-Acme-Signature, with no space or colon.')
  .refine(mayCarrySignature, 'is a header that the request itself needs. Choose another name.');

const customScheme = z
  .strictObject({
    type: z.literal('hmac'),
    header: headerName,
    timestamp_header: headerName.optional(),
    signed_content: z
      .string()
      .max(256)
      .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must not hold control characters or lone surrogates.')
      .superRefine((template, context) => {
        const fault = templateFault(template);
        if (fault) context.addIssue(fault);
      })
      .describe('A template over {id}, {timestamp}, {url} and {body}, such as {timestamp}.{body}'),
    algorithm: z.enum(HASHES),
    encoding: z.enum(ENCODINGS),
    prefix: z
      .string()
      .max(32)
      .regex(/^([!-~][ -~]*)?$/, 'must be printable ASCII, with no control characters and no leading space.')
      .optional(),
  })
  .refine((scheme) => scheme.timestamp_header !== undefined || !scheme.signed_content.includes('{timestamp}'), {
    path: ['timestamp_header'],
    error: 'is needed when signed_content holds {timestamp}, or the receiver cannot know its value.',
  });

const scheme = z.union([z.enum(SCHEME_NAMES), customScheme], {
  // A union reports only that nothing matched, so name the faults of the branch that was meant.
  error: ({ input, errors }) =>
    typeof input === 'object' && input !== null
      ? errors[1]?.map(({ path, message }) => [...path, message].join(': ')).join('; ')
      : `must be one of ${SCHEME_NAMES.join(', ')}, or an object with "type": "hmac".`,
});

export const signatureSchemes = z
  .array(scheme)
  .min(1, 'must name at least one scheme: every request is signed.')
  .max(MAX_SCHEMES, { error: `may name at most ${MAX_SCHEMES} schemes.`, abort: true })
  .superRefine((schemes, context) => {
    const writers = new Map<string, SignatureScheme[]>();
    schemes.forEach((scheme, index) => {
      const clash = headersOf(scheme).find((header) => {
        const earlier = writers.get(header) ?? [];
        writers.set(header, [...earlier, scheme]);
        return earlier.some((other) => !shareHeaders(other, scheme));
      });
      if (clash === undefined) return;
      const message = `writes the header ${clash} a second time. Remove a scheme or rename the header.`;
      context.addIssue({ code: 'custom', path: [index], message });
    });
  });

/** Standard Webhooks lists its `v1` and `v1a` signatures side by side in one header. */
function shareHeaders(...pair: [SignatureScheme, SignatureScheme]): boolean {
  return pair.includes('standard') && pair.includes('standard_ed25519');
}
