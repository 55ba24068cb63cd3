import { LIMITS } from '../schemas/limits.js';
import { decodeUtf8, openInput } from './arguments.js';
import { Failure, messageOf } from './failure.js';
import { counted } from './terminal.js';

const LINE_FEED = 0x0a;
export const FAULTS_SHOWN = 20;

export type Line<Item> = { number: number } & ({ ok: true; item: Item; size: number } | { ok: false; fault: string });

/** Streams a file's lines through `parse`, whose errors become faults. Blank lines are counted, and skipped. */
export async function* readJsonLines<Item>(path: string, parse: (text: string) => Item): AsyncGenerator<Line<Item>> {
  for await (const { number, bytes } of splitLines(path)) {
    let item: Item;
    try {
      const text = decodeUtf8(bytes).trim();
      if (text === '') continue;
      if (!text.startsWith('{')) throw new Error('Each line must be one whole JSON object, with no array around them.');
      item = parse(text);
    } catch (error) {
      yield { number, ok: false, fault: `line ${number}: ${messageOf(error)}` };
      continue;
    }
    yield { number, ok: true, item, size: bytes.length };
  }
}

/** Not readline, which has no limit on a line, mends bad UTF-8 and may break at a U+2028 inside a string. */
async function* splitLines(path: string): AsyncGenerator<{ number: number; bytes: Buffer }> {
  let number = 1;
  let begun: Buffer[] = [];
  let begunBytes = 0;
  for await (const chunk of openInput(path) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start)) !== -1; start = end + 1) {
      yield { number: number++, bytes: Buffer.concat([...begun, chunk.subarray(start, end)]) };
      begun = [];
      begunBytes = 0;
    }
    begun.push(chunk.subarray(start));
    begunBytes += chunk.length - start;
    if (begunBytes > LIMITS.batchBytes) {
      throw new Error(
        `line ${number}: It is over ${LIMITS.batchBytes / 2 ** 20} MiB long. Put one JSON object on each line.`,
      );
    }
  }
  yield { number, bytes: Buffer.concat(begun) };
}

/** Reads all lines before any is acted on, and fails with the bad ones by number. Resolves to their count. */
export async function checkLines<Item>(
  lines: AsyncIterable<Line<Item>> | Line<Item>[],
  consequence: string,
): Promise<number> {
  const faults: string[] = [];
  let count = 0;
  for await (const line of lines) {
    count++;
    if (!line.ok && faults.push(line.fault) === FAULTS_SHOWN) break;
  }
  if (faults.length === 0) return count;
  const found = `${faults.length === FAULTS_SHOWN ? 'at least ' : ''}${counted(faults.length, 'bad line')}`;
  throw new Failure([`The file has ${found}, so ${consequence}.`, ...faults]);
}
