import { isIP } from 'node:net';
import { parseAddress, type Address } from './address.js';

const PRIVATE_NAME = /^[^.]+$|\.(local|internal|test|example|invalid|localhost)$|(^|\.)home\.arpa$/;
const DNS_NAME = /^(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;

export const LOOPBACK: readonly Address[] = ['127.0.0.1', '::1'].map(parseAddress);

export interface Host {
  /** Lower case and ASCII, with no brackets and no final dot. */
  hostname: string;
  literal?: Address;
}

/** `URL` has by now folded letter case, international names and every spelling of an address. */
export function hostOf(url: URL): Host | undefined {
  const hostname = url.hostname.replace(/^\[|\]$|\.$/g, '');
  if (isIP(hostname)) {
    const literal = parseAddress(hostname);
    return { hostname: literal.text, literal };
  }
  return DNS_NAME.test(hostname) ? { hostname } : undefined;
}

export function isPrivateName(hostname: string): boolean {
  return PRIVATE_NAME.test(hostname);
}

/** These mean loopback without asking DNS (RFC 6761). */
export function isLocalhost(hostname: string): boolean {
  return hostname === 'localhost' || hostname.endsWith('.localhost');
}
