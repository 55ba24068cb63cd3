import ipaddr from 'ipaddr.js';

export type Ip = ipaddr.IPv4 | ipaddr.IPv6;

/** An IP address, parsed and classified once so that judging it at every attempt costs next to nothing. */
export interface Address {
  /** Written from `ip`, so the socket goes to exactly what was judged. */
  readonly text: string;
  readonly ip: Ip;
  readonly kind: AddressKind;
}

type AddressKind = 'public' | 'cloud metadata' | 'reserved' | (typeof KINDS)[keyof typeof KINDS];

/** By ipaddr.js's range names. Any other range but `unicast` counts as reserved. */
const KINDS = {
  unspecified: 'non-routable',
  loopback: 'loopback',
  private: 'private',
  uniqueLocal: 'private',
  linkLocal: 'link-local',
  carrierGradeNat: 'carrier-grade NAT',
  multicast: 'multicast',
  ipv4Mapped: 'translated IPv4',
  rfc6145: 'translated IPv4',
  rfc6052: 'translated IPv4',
  '6to4': 'tunnelled IPv4',
  teredo: 'tunnelled IPv4',
} as const;

/** Where clouds hand out credentials. Azure's 168.63.129.16 lies in public space. */
const METADATA = ['169.254.169.254', '169.254.170.2', '100.100.100.200', '168.63.129.16', 'fd00:ec2::254'];

/** ipaddr.js also calls unassigned space such as `::7f00:1` and `4000::1` unicast. */
const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');

/** Takes an address as a resolver or `URL` writes it, without brackets. */
export function parseAddress(text: string): Address {
  const ip = ipaddr.parse(text);
  return { text: ip.toString(), ip, kind: kindOf(ip) };
}

function kindOf(ip: Ip): AddressKind {
  const unmapped = ip instanceof ipaddr.IPv6 && ip.isIPv4MappedAddress() ? ip.toIPv4Address() : ip;
  if (METADATA.includes(unmapped.toString())) return 'cloud metadata';
  const range = ip.range();
  if (range === 'unicast') return ip instanceof ipaddr.IPv4 || ip.match(GLOBAL_IPV6) ? 'public' : 'reserved';
  return range in KINDS ? KINDS[range as keyof typeof KINDS] : 'reserved';
}
