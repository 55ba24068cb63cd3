import { BlockList } from 'node:net';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { checkAddresses, checkUrl, NO_TARGETS, parseAddress, parseAllowList } from '../../src/target/index.js';

const holds = (property) => fc.assert(property, { seed: 1918, numRuns: 1000 });
const codeFor = (url, allow = NO_TARGETS) => checkUrl(url, allow).code ?? 'ok';
const octets = (n) => [n >>> 24, (n >>> 16) & 255, (n >>> 8) & 255, n & 255];
const dotted = (n) => octets(n).join('.');
const hextets = (n) => `${(n >>> 16).toString(16)}:${(n & 0xffff).toString(16)}`;

// The IANA special-purpose blocks, multicast and Azure's platform address, judged by Node rather than ipaddr.js.
const SPECIAL = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12
  192.0.0.0/24 192.0.2.0/24 192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16 192.175.48.0/24
  198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4`
  .split(/\s+/)
  .map((cidr) => cidr.split('/'));
const special = new BlockList();
for (const [base, bits] of SPECIAL) special.addSubnet(base, Number(bits));

const anyIpv4 = fc.noBias(fc.integer({ min: 0, max: 2 ** 32 - 1 }));
/** Inside a special block, or just past either edge. */
const nearSpecial = fc.constantFrom(...SPECIAL).chain(([base, bits]) => {
  const first = base.split('.').reduce((sum, octet) => sum * 256 + Number(octet), 0);
  return fc.integer({ min: first - 1, max: first + 2 ** (32 - Number(bits)) }).map((n) => n >>> 0);
});
const ipv4 = fc.oneof(anyIpv4, nearSpecial);
const label = fc.stringMatching(/^[g-w][a-z0-9_]{0,10}$/);
const publicName = checkUrl('https://example.com/', NO_TARGETS).target;

test('an IPv4 address passes exactly when it is public, in any spelling and as a DNS answer', () => {
  const spellings = (n) => [
    dotted(n),
    `${dotted(n)}.`,
    String(n),
    `0x${n.toString(16)}`,
    `0${n.toString(8)}`,
    octets(n)
      .map((octet) => `0${octet.toString(8)}`)
      .join('.'),
    octets(n)
      .map((octet) => `0X${octet.toString(16)}`)
      .join('.'),
    `${n >>> 24}.${n & 0xffffff}`,
    `${n >>> 24}.${(n >>> 16) & 255}.${n & 0xffff}`,
  ];
  holds(
    fc.property(ipv4, (n) => {
      const expected = special.check(dotted(n)) ? 'private_address' : 'ok';
      const asAnswer = checkAddresses(publicName, [parseAddress(dotted(n))], NO_TARGETS)?.code ?? 'ok';
      return asAnswer === expected && spellings(n).every((host) => codeFor(`https://${host}/`) === expected);
    }),
  );
});

test('IPv4 inside IPv6 is always refused', () => {
  const embeddings = (n) => [
    `::ffff:${dotted(n)}`,
    `::${dotted(n)}`,
    `::ffff:0:${hextets(n)}`,
    `2002:${hextets(n)}::1`,
    `2001:0:4136:e378:8000:63bf:${hextets(~n)}`,
    `64:ff9b::${dotted(n)}`,
    `64:ff9b:1::${hextets(n)}`,
  ];
  holds(
    fc.property(ipv4, (n) =>
      embeddings(n).every(
        (text) =>
          codeFor(`https://[${text}]/`) === 'private_address' &&
          checkAddresses(publicName, [parseAddress(text)], NO_TARGETS)?.code === 'private_address',
      ),
    ),
  );
});

test('IPv6 outside 2000::/3 is refused', () => {
  const first = fc.oneof(fc.integer({ min: 0, max: 0x1fff }), fc.integer({ min: 0x4000, max: 0xffff }));
  holds(
    fc.property(first, fc.array(fc.nat(0xffff), { minLength: 7, maxLength: 7 }), (head, rest) => {
      return codeFor(`https://[${[head, ...rest].map((part) => part.toString(16)).join(':')}]/`) === 'private_address';
    }),
  );
});

test('private names are refused in any letter case, with or without a final dot', () => {
  const suffix = fc.constantFrom('local', 'internal', 'test', 'example', 'invalid', 'localhost', 'home.arpa');
  const name = fc.oneof(
    label,
    fc.constantFrom('localhost', 'ip6-localhost', 'ip6-loopback'),
    fc.tuple(fc.array(label, { minLength: 1, maxLength: 3 }), suffix).map((parts) => parts.flat().join('.')),
  );
  holds(
    fc.property(fc.mixedCase(name), fc.constantFrom('', '.'), (host, dot) => {
      return codeFor(`https://${host}${dot}/`) === 'private_name';
    }),
  );
});

test('a control character is refused wherever it stands', () => {
  const url = 'https://user:pass@example.com:8443/hook?a=b#c';
  const control = fc.oneof(fc.nat(0x1f), fc.integer({ min: 0x7f, max: 0x9f })).map((n) => String.fromCharCode(n));
  holds(
    fc.property(fc.nat(url.length), control, (at, character) => {
      return codeFor(url.slice(0, at) + character + url.slice(at)) === 'control_character';
    }),
  );
});

test('a listed CIDR opens plain http to its own addresses and no others', () => {
  holds(
    fc.property(anyIpv4, fc.nat(32), fc.nat(31), (base, bits, flipped) => {
      const address = (base ^ (1 << flipped)) >>> 0;
      const allow = parseAllowList([`${dotted(base)}/${bits}`]);
      return (codeFor(`http://${dotted(address)}/`, allow) === 'ok') === flipped < 32 - bits;
    }),
  );
});

test('no text makes the policy throw, and what it accepts it accepts again unchanged', () => {
  const fragments = fc.constantFrom(...'https:// a.com : @ / \\ ? # % %2e . [ ] :: 1 0x é xn--'.split(' '));
  const jumble = fc.array(fragments).map((parts) => `https://${parts.join('')}`);
  const text = fc.oneof(fc.string({ unit: 'binary' }), jumble, fc.webUrl({ withQueryParameters: true }));
  holds(
    fc.property(text, (raw) => {
      const { target } = checkUrl(raw, NO_TARGETS);
      if (target) expect(checkUrl(target.href, NO_TARGETS).target).toEqual({ ...target, credentials: undefined });
    }),
  );
});

test('a refusal never repeats the password, path or query', () => {
  const host = fc.oneof(label, nearSpecial.map(dotted), fc.constantFrom('example.com', 'a..b', 'example.com:99999'));
  holds(
    fc.property(fc.constantFrom('http://', 'ftp://', ''), host, (scheme, name) => {
      expect(checkUrl(`${scheme}u:SECRET@${name}/SECRET?SECRET`, NO_TARGETS).message).not.toMatch(/secret/i);
    }),
  );
});
