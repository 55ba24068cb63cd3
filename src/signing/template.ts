import type { Content } from './algorithms.js';

interface Fields {
  id: string;
  timestamp: number | string;
  url: string;
}

/** Turns a template such as `{timestamp}.{body}` into the function that fills it in. */
export function compileTemplate(template: string): (message: Fields & { body: Uint8Array }) => Content {
  const fault = templateFault(template);
  if (fault) throw new TypeError(`signed_content ${fault}`);
  const [before = '', after = ''] = template.split('{body}');
  const head = compileText(before);
  const tail = compileText(after);
  return (message) => [head(message), message.body, tail(message)];
}

export function templateFault(template: string): string | undefined {
  if (template.split('{body}').length !== 2) return 'must hold {body} exactly once, so that the payload is signed.';
  const unknown = /\{(?!(?:id|timestamp|url|body)\})[^{}]*\}/.exec(template);
  if (unknown) return `holds the unknown placeholder ${unknown[0]}. Use {id}, {timestamp}, {url} and {body}.`;
  return undefined;
}

/** A URL as its receiver sees it: credentials and fragment never travel in the request line. */
export function targetUri(url: string): string {
  const { origin, pathname, search } = new URL(url);
  return origin + pathname + search;
}

function compileText(text: string): (fields: Fields) => string {
  const pieces = text.split(/(\{(?:id|timestamp|url)\})/).filter(Boolean);
  return (fields) => {
    let filled = '';
    for (const piece of pieces) filled += fill(piece, fields);
    return filled;
  };
}

function fill(piece: string, { id, timestamp, url }: Fields): string {
  if (piece === '{id}') return id;
  if (piece === '{timestamp}') return String(timestamp);
  return piece === '{url}' ? targetUri(url) : piece;
}
