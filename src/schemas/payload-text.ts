import { visit, type JSONPath } from 'jsonc-parser';
import { LIMITS } from './limits.js';
import { invalidField, Refusal } from './problem.js';

export interface JsonBody {
  value: unknown;
  /** The exact text of `payload`, or of each `events[i].payload`. */
  payloads: string[];
}

function payloadIndex([first, index, key, deeper]: JSONPath): number | undefined {
  if (first === 'payload' && index === undefined) return 0;
  if (first !== 'events' || typeof index !== 'number') return undefined;
  // Refused here, before the rest of a long list is read.
  if (index >= LIMITS.eventsPerBatch) {
    throw invalidField('events', 'too_big', `must hold at most ${LIMITS.eventsPerBatch} events`);
  }
  return key === 'payload' && deeper === undefined ? index : undefined;
}

/** The parser's own message quotes the text, which must stay out of logs and histories. */
const notJson = (where = '') => new Refusal(400, `The text is not valid JSON${where}.`);

function findPayloads(text: string): string[] {
  const payloads: string[] = [];
  let depth = 0;
  let open: { path: JSONPath; index: number; start: number; depth: number } | undefined;

  function begin(start: number, _length: number, _line: number, _column: number, pathOf: () => JSONPath) {
    const index = open ? undefined : payloadIndex(pathOf());
    if (index !== undefined) open = { path: pathOf(), index, start, depth };
    if (++depth - (open?.depth ?? 0) > LIMITS.nesting) {
      const field = open?.path.join('.') ?? 'body';
      throw invalidField(field, 'payload_nesting', `must nest at most ${LIMITS.nesting} levels deep`);
    }
  }

  function end(offset: number) {
    if (--depth !== open?.depth) return;
    payloads[open.index] = text.slice(open.start, offset + 1);
    open = undefined;
  }

  visit(
    text,
    {
      onObjectBegin: begin,
      onArrayBegin: begin,
      onObjectEnd: end,
      onArrayEnd: end,
      onLiteralValue(_value, offset, length, _line, _column, pathOf) {
        const index = open ? undefined : payloadIndex(pathOf());
        if (index !== undefined) payloads[index] = text.slice(offset, offset + length);
      },
      onError(_code, _offset, _length, line, column) {
        throw notJson(`: it breaks at line ${line + 1}, column ${column + 1}`);
      },
    },
    { disallowComments: true },
  );
  return payloads;
}

/** Parses a request's JSON. Throws a refusal if it is broken or nests too deeply. */
export function readJsonBody(text: string): JsonBody {
  const payloads = findPayloads(text);
  try {
    return { value: JSON.parse(text), payloads };
  } catch {
    throw notJson();
  }
}
