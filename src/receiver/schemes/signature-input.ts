import { isInnerList, parseDictionary, serializeInnerList } from 'structured-headers';
import type { Dictionary, InnerList, Item } from 'structured-headers';
import { signatureBase } from '../../signing/rfc9421.js';
import { targetUri } from '../../signing/template.js';
import type { RawRequest } from '../check.js';
import { readHeader, requireHeader, type RequestHeaders } from '../headers.js';
import { VerificationError } from '../refusal.js';

/** One member of RFC 9421's `Signature-Input`, filled in from the request. */
export interface SignatureInput {
  components: Map<string, string>;
  parameters: Map<string, unknown>;
  base: string;
}

export function readDictionary(headers: RequestHeaders, name: string): Dictionary {
  const value = requireHeader(headers, name);
  try {
    return parseDictionary(value);
  } catch {
    throw new VerificationError('malformed_header', `The ${name} header is not a structured dictionary.`);
  }
}

export function readSignatureInput(member: Item | InnerList, request: RawRequest): SignatureInput | VerificationError {
  if (!isInnerList(member)) return unusable('is not a list of components');
  const [items, parameters] = member;
  const derived = derivedComponents(request);
  const components = new Map<string, string>();
  for (const [name, modifiers] of items as [unknown, Map<string, unknown>][]) {
    if (typeof name !== 'string' || !/^@?[a-z0-9_.-]+$/.test(name)) return unusable('has a malformed component');
    if (modifiers.size > 0) return unusable('has a component with parameters, which are not supported');
    if (components.has(name)) return unusable('repeats a component');
    const value = name.startsWith('@') ? derived[name] : readHeader(request.headers, name)?.trim();
    if (value === undefined) return unusable('covers a component that the request lacks');
    if (/[^\t -~]/.test(value)) return unusable('covers a value that is not printable ASCII');
    components.set(name, value);
  }
  try {
    return { components, parameters, base: signatureBase([...components], serializeInnerList(member)) };
  } catch {
    return unusable('has a parameter that is out of range');
  }
}

function derivedComponents({ method, url }: RawRequest): Record<string, string> {
  const { protocol, host, pathname, search } = new URL(url);
  return {
    '@method': method,
    '@target-uri': targetUri(url),
    '@scheme': protocol.slice(0, -1),
    '@authority': host,
    '@request-target': pathname + search,
    '@path': pathname,
    '@query': search || '?',
  };
}

function unusable(fault: string): VerificationError {
  return new VerificationError('malformed_header', `The signature-input header ${fault}.`);
}
