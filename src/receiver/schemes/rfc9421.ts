import { hash } from 'node:crypto';
import { types } from 'node:util';
import { matchWith } from '../../signing/algorithms.js';
import { ID_HEADER } from '../../signing/formats.js';
import { RFC9421_SCHEMES, type Rfc9421Scheme } from '../../signing/rfc9421.js';
import { contentId, limitSignatures, mismatch, type Check, type RawRequest } from '../check.js';
import { requireHeader } from '../headers.js';
import { parseJson } from '../payload.js';
import { VerificationError } from '../refusal.js';
import { readDictionary, readSignatureInput, type SignatureInput } from './signature-input.js';

export function rfc9421Check(scheme: Rfc9421Scheme, secrets: readonly string[]): Check {
  const algorithm = RFC9421_SCHEMES[scheme];
  const matches = secrets.map((secret) => matchWith(algorithm, secret));
  return {
    needsUrl: true,
    prove(request) {
      const inputs = readDictionary(request.headers, 'signature-input');
      const signatures = readDictionary(request.headers, 'signature');
      limitSignatures(inputs.size);

      // A proxy may add a signature of its own, so one that can't be used doesn't condemn the others.
      let refusal: VerificationError | undefined;
      for (const [label, member] of inputs) {
        const input = readSignatureInput(member, request);
        if (input instanceof VerificationError) {
          refusal ??= input;
          continue;
        }
        if ((input.parameters.get('alg') ?? algorithm.alg) !== algorithm.alg) continue;
        const signature = toBase64(signatures.get(label)?.[0]);
        // The parser ignores base64's spare bits, so other texts would pass as the same signature.
        if (!requireHeader(request.headers, 'signature').includes(`:${signature}:`)) continue;
        const secretIndex = matches.findIndex((match) => match([input.base], [signature]));
        if (secretIndex < 0) continue;

        const lifetime = checkCoverage(input, request);
        checkDigest(request);
        const id = input.components.get(ID_HEADER) ?? contentId(request.body);
        return { secretIndex, id, ...lifetime, parse: () => parseJson(request.body) };
      }
      throw refusal ?? mismatch();
    },
  };
}

/** RFC 9421 lets a signature cover next to nothing. A webhook's must pin the whole request and its time. */
function checkCoverage({ components, parameters }: SignatureInput, { url }: RawRequest) {
  const covers = (...names: string[]) => names.every((name) => components.has(name));
  const coversTarget =
    covers('@target-uri') ||
    covers('@authority', '@request-target') ||
    (covers('@authority', '@path') && (covers('@query') || new URL(url).search === ''));
  const timestamp = parameters.get('created');
  const expires = parameters.get('expires');
  const named = parameters.has('keyid') && parameters.has('nonce');
  const timed = typeof timestamp === 'number' && typeof expires === 'number';
  if (coversTarget && covers('@method', 'content-digest') && named && timed) return { timestamp, expires };
  throw new VerificationError(
    'insufficient_coverage',
    'The signature must cover the method, the target and content-digest, with created, expires, keyid and nonce.',
  );
}

function checkDigest({ headers, body }: RawRequest): void {
  const digests = readDictionary(headers, 'content-digest');
  const strong = ['sha-256', 'sha-512'].filter((name) => digests.has(name));
  const agrees = (name: string) => toBase64(digests.get(name)?.[0]) === hash(name.replace('-', ''), body, 'base64');
  if (strong.length === 0 || !strong.every(agrees)) {
    throw new VerificationError('digest_mismatch', 'Content-Digest holds no SHA-256 or SHA-512 that fits the body.');
  }
}

function toBase64(item: unknown): string {
  return types.isArrayBuffer(item) ? Buffer.from(item).toString('base64') : '';
}
