import { visit } from 'jsonc-parser';
import { LIMITS } from './limits.js';
import { invalidField, Refusal } from './problem.js';

export interface JsonBody {
  value: unknown;
  /** The exact text of `payload`, or of each `events[i].payload`. */
  payloads: string[];
}

const [QUOTE, BACKSLASH, COLON, COMMA, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] = Buffer.from('"\\:,{}[]');

/** The keys and indexes that lead to a value. A key stands as it is written, in its quotes. */
type Path = (string | number)[];

const isKey = (written: Path[number] | undefined, name: string) =>
  typeof written === 'string' &&
  (written === `"${name}"` || (written.includes('\\') && (JSON.parse(written) as string) === name));

function payloadIndex(path: Path): number | undefined {
  const [first, index, key] = path;
  if (path.length === 1) return isKey(first, 'payload') ? 0 : undefined;
  const inBatch = path.length === 3 && typeof index === 'number' && isKey(first, 'events');
  return inBatch && isKey(key, 'payload') ? index : undefined;
}

function closingQuote(text: string, opening: number): number {
  let at = opening + 1;
  for (let code; at < text.length && (code = text.charCodeAt(at)) !== QUOTE; at += code === BACKSLASH ? 2 : 1);
  return at;
}

const tooDeep = (field: string) =>
  invalidField(field, 'payload_nesting', `must nest at most ${LIMITS.nesting} levels deep`);

/** Where a payload that begins at `start` is followed by a comma or its object's end. */
function endOfPayload(text: string, start: number, field: string): number {
  for (let at = start, depth = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
    else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) depth--;
    if (depth > LIMITS.nesting) throw tooDeep(field);
    if (depth < 0 || (depth === 0 && code === COMMA)) return at;
  }
  return text.length;
}

/** Follows only the punctuation, several times as fast as a parser. What it finds in broken JSON is never used. */
function findPayloads(text: string): string[] {
  const payloads: string[] = [];
  const path: Path = [];
  for (let at = 0, lastString = ''; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const last = path.at(-1);
    if (code === QUOTE) {
      lastString = text.slice(at, (at = closingQuote(text, at)) + 1);
    } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (path.push(code === OPEN_ARRAY ? 0 : '') > LIMITS.nesting) throw tooDeep('body');
    } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
      path.pop();
    } else if (code === COMMA && typeof last === 'number') {
      path[path.length - 1] = last + 1;
      // Refused here, before the rest of a long list is read.
      if (last + 1 >= LIMITS.eventsPerBatch && path.length === 2 && isKey(path[0], 'events')) {
        throw invalidField('events', 'too_big', `must hold at most ${LIMITS.eventsPerBatch} events`);
      }
    } else if (code === COLON && typeof last === 'string') {
      path[path.length - 1] = lastString;
      const index = payloadIndex(path);
      if (index === undefined) continue;
      const end = endOfPayload(text, at + 1, path.length === 1 ? 'payload' : `events.${index}.payload`);
      payloads[index] = text.slice(at + 1, end).trim();
      at = end - 1;
    }
  }
  return payloads;
}

/** The message of `JSON.parse` quotes the text, which must stay out of logs and histories. */
function refuseAsBroken(text: string): never {
  const notJson = (where = '') => new Refusal(400, `The text is not valid JSON${where}.`);
  const onError = (_code: unknown, _offset: number, _length: number, line: number, column: number) => {
    throw notJson(`: it breaks at line ${line + 1}, column ${column + 1}`);
  };
  visit(text, { onError }, { disallowComments: true });
  throw notJson();
}

/** Parses a request's JSON. Throws a refusal if it is broken or nests too deeply. */
export function readJsonBody(text: string): JsonBody {
  try {
    const payloads = findPayloads(text);
    return { value: JSON.parse(text), payloads };
  } catch (error) {
    if (error instanceof SyntaxError) refuseAsBroken(text);
    throw error;
  }
}
