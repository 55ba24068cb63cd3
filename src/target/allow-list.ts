import { isIP, isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { Address, Ip } from './address.js';
import { hostOf, LOOPBACK } from './host.js';

/** An entry without a port covers every port. */
type Scoped<T> = T & { port?: number };

export interface AllowList {
  /** Hosts as a URL spells them. */
  readonly hosts: readonly Scoped<{ hostname: string }>[];
  /** Addresses, whichever name leads to them. */
  readonly networks: readonly Scoped<{ base: Ip; bits: number }>[];
}

export const NO_TARGETS: AllowList = { hosts: [], networks: [] };

const HOST_AND_PORT = /^(\[[^\]]+\]|[^\s:/?#@\\]+)(?::(\d+))?$/;

export function parseAllowList(entries: string[]): AllowList {
  const lists = entries
    .map((entry) => entry.trim())
    .filter(Boolean)
    .map((entry) => {
      const list = entry.includes('/') ? parseCidr(entry) : parseHost(entry);
      if (list) return list;
      throw new Error(
        `${JSON.stringify(entry)} is not a target that can be allowed. Give a host name or an address, with an ` +
          'optional port, or a CIDR, and no scheme, path or wildcard: localhost:3000, [::1]:3000 or 10.1.0.0/16.',
      );
    });
  return { hosts: lists.flatMap((list) => list.hosts), networks: lists.flatMap((list) => list.networks) };
}

function parseCidr(entry: string): AllowList | undefined {
  // ipaddr.js would read the shorthand 10/8 as 0.0.0.10/8.
  if (!isIP(entry.slice(0, entry.indexOf('/'))) || !ipaddr.isValidCIDR(entry)) return undefined;
  const [base, bits] = ipaddr.parseCIDR(entry);
  return { hosts: [], networks: [{ base, bits }] };
}

function parseHost(entry: string): AllowList | undefined {
  const [, typed, portText] = HOST_AND_PORT.exec(isIPv6(entry) ? `[${entry}]` : entry) ?? [];
  const url = typed && URL.parse(`http://${typed}`);
  const host = url && hostOf(url);
  const port = portText === undefined ? undefined : Number(portText);
  if (!host || (port !== undefined && (port < 1 || port > 65535))) return undefined;

  if (host.literal) {
    // `URL` takes a lone port such as 3000 for the address 0.0.11.184.
    if (!isIP(typed) && !typed.startsWith('[')) return undefined;
    const base = host.literal.ip;
    return { hosts: [], networks: [{ base, bits: base.kind() === 'ipv4' ? 32 : 128, port }] };
  }
  // People use localhost, 127.0.0.1 and [::1] as one word. Other names that lead to loopback stay refused.
  const aliases = host.hostname === 'localhost' ? LOOPBACK.map((address) => address.text) : [];
  return { hosts: [host.hostname, ...aliases].map((hostname) => ({ hostname, port })), networks: [] };
}

const covers = (entry: { port?: number }, port: number) => entry.port === undefined || entry.port === port;

export function listsHost(allow: AllowList, hostname: string, port: number): boolean {
  return allow.hosts.some((entry) => entry.hostname === hostname && covers(entry, port));
}

export function listsAddress(allow: AllowList, { ip }: Address, port: number): boolean {
  return allow.networks.some(
    (entry) => covers(entry, port) && entry.base.kind() === ip.kind() && ip.match(entry.base, entry.bits),
  );
}

export function listsAnyAddress(allow: AllowList, port: number): boolean {
  return allow.networks.some((entry) => covers(entry, port));
}
