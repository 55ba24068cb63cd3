import { matchWith } from '../../signing/algorithms.js';
import { formatOf, ID_HEADER, nextHeader, type CustomScheme, type FormatName } from '../../signing/formats.js';
import { compileTemplate } from '../../signing/template.js';
import { contentId, limitSignatures, mismatch, type Check } from '../check.js';
import { readHeader, requireHeader, type RequestHeaders } from '../headers.js';
import { parseJson, parseJsonOrForm, topLevelFields } from '../payload.js';
import { VerificationError } from '../refusal.js';

/** Checks any scheme that a `Format` describes. */
export function describedCheck(scheme: FormatName | CustomScheme, secrets: readonly string[]): Check {
  const format = formatOf(scheme);
  const { header, timestamp_header, timestampPrefix, separator, signed_content, prefix = '' } = format;
  const contentOf = compileTemplate(signed_content);
  const matches = secrets.map((secret) => matchWith(format, secret));
  const signsId = signed_content.includes('{id}');
  const signsTimestamp = signed_content.includes('{timestamp}');
  if (signsTimestamp && !timestamp_header && !timestampPrefix) {
    throw new TypeError('The scheme needs a timestamp_header, because its signed_content holds {timestamp}.');
  }
  const parse = scheme === 'slack' || scheme === 'github' ? parseJsonOrForm : parseJson;

  function readEntries(headers: RequestHeaders): string[] {
    const value = requireHeader(headers, header);
    return separator ? value.split(separator) : [value, readHeader(headers, nextHeader(format))].filter(isText);
  }

  function readTimestamp(headers: RequestHeaders, entries: string[]): string {
    const text = timestamp_header
      ? requireHeader(headers, timestamp_header)
      : valuesAfter(timestampPrefix ?? '', entries).join();
    if (/^\d{1,15}$/.test(text)) return text;
    throw new VerificationError('malformed_header', 'The timestamp is not one whole number of Unix seconds.');
  }

  return {
    needsUrl: signed_content.includes('{url}'),
    prove({ headers, body, url }) {
      const entries = readEntries(headers);
      const signatures = valuesAfter(prefix, entries);
      limitSignatures(signatures.length);
      const id = signsId ? readId(headers) : '';
      const timestamp = signsTimestamp ? readTimestamp(headers, entries) : '';

      const content = contentOf({ id, timestamp, url, body });
      const secretIndex = matches.findIndex((match) => match(content, signatures));
      if (secretIndex < 0) throw mismatch();
      return {
        secretIndex,
        id: signsId ? id : idFromBody(scheme, body),
        timestamp: signsTimestamp ? Number(timestamp) : undefined,
        parse: () => parse(body),
      };
    },
  };
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

function valuesAfter(prefix: string, entries: string[]): string[] {
  return entries.filter((entry) => entry.startsWith(prefix)).map((entry) => entry.slice(prefix.length));
}

function readId(headers: RequestHeaders): string {
  const id = requireHeader(headers, ID_HEADER);
  // With a dot, the same signed bytes could be cut into another id, timestamp and body.
  if (id.includes('.')) throw new VerificationError('invalid_id', 'The event id holds a dot.');
  return id;
}

function idFromBody(scheme: FormatName | CustomScheme, body: Buffer): string {
  let id: unknown;
  if (scheme === 'slack') id = topLevelFields(body).event_id;
  if (scheme === 'stripe') {
    const fields = topLevelFields(body);
    // From other senders of this format, `id` may name an order that many events share.
    if (fields.object === 'event' || fields.object === 'v2.core.event') id = fields.id;
  }
  return isText(id) ? id : contentId(body);
}
