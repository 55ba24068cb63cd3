import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv4 } from 'node:net';
import packet from 'dns-packet';

/** Addresses, or a way to misbehave. A name that has no entry does not exist. */
type Entry = string[] | 'hang' | 'fail';

const [SERVFAIL, NXDOMAIN] = [2, 3];

export type DnsServer = Awaited<ReturnType<typeof startDnsServer>>;

/** A DNS server on loopback. Answers have a TTL of 0 unless told otherwise, so a change shows at once. */
export async function startDnsServer(initial: Record<string, Entry> = {}) {
  const zone = new Map<string, { entry: Entry; ttl?: number; ignoreAaaa?: boolean }>(
    Object.entries(initial).map(([name, entry]) => [name, { entry }]),
  );
  const queries: { name: string; type: string }[] = [];

  const socket = createSocket('udp4').on('message', (message, from) => {
    const { id, questions } = packet.decode(message);
    const { name, type } = questions[0];
    queries.push({ name: name.toLowerCase(), type });
    const { entry, ttl = 0, ignoreAaaa } = zone.get(name.toLowerCase()) ?? {};
    if (entry === 'hang' || (ignoreAaaa && type === 'AAAA')) return;

    const rcode = entry === undefined ? NXDOMAIN : entry === 'fail' ? SERVFAIL : 0;
    const answers = (Array.isArray(entry) ? entry : [])
      .filter((address) => type === (isIPv4(address) ? 'A' : 'AAAA'))
      .map((data) => ({ name, type, ttl, data }));
    const flags = packet.RECURSION_DESIRED | packet.RECURSION_AVAILABLE | rcode;
    socket.send(packet.encode({ id, type: 'response', flags, questions, answers }), from.port, from.address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');

  return {
    /** `ip:port`, as HOOKWRIGHT_DNS_SERVERS takes it. */
    address: `127.0.0.1:${socket.address().port}`,
    queries,
    set(name: string, entry: Entry, options: { ttl?: number; ignoreAaaa?: boolean } = {}) {
      zone.set(name, { entry, ...options });
    },
    close: () => new Promise<void>((resolve) => socket.close(resolve)),
  };
}
