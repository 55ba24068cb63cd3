import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { afterEach } from '@jest/globals';
import { parseAllowList } from '../../src/target/index.js';
import { createTransport } from '../../src/transport/index.js';
import { startDnsServer } from '../support/dns-server.js';
import { startReceiver } from '../support/receiver.js';

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((resource) => resource.close())));

export function closeAfterTest(resource) {
  opened.push(resource);
  return resource;
}

export const hang = () => new Promise(() => {});

export const receive = async (...options: Parameters<typeof startReceiver>) =>
  closeAfterTest(await startReceiver(...options));

/** A transport that may reach 127.0.0.1, with a DNS server of its own. */
export async function startSender({ allow = ['127.0.0.1'], zone = {}, ...options } = {}) {
  const dns = closeAfterTest(await startDnsServer(zone));
  const transport = closeAfterTest(
    createTransport({ allowList: parseAllowList(allow), dnsServers: [dns.address], ...options }),
  );

  /** One attempt, to a URL or a route. */
  async function attempt(to, { timeoutMs = 10_000, ...request } = {}) {
    const deadline = performance.now() + timeoutMs;
    const result = await transport.vet(typeof to === 'string' ? route(to) : to, deadline);
    if (!result.ok) return result;
    return transport.send(result.vetted, { headers: {}, body: Buffer.from('{}'), ...request }, deadline);
  }
  const route = (url, spec = {}) => transport.route({ url, trusted: true, ...spec });

  return { dns, transport, route, attempt };
}

/** A TCP server for answers that no HTTP library would write. `onRequest` runs when the body `{}` has come. */
export async function startRawServer(onRequest: (socket: Socket) => unknown) {
  const sockets = [];
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.push(socket.on('error', () => socket.destroy()));
    socket.on('data', (data) => {
      if (!data.toString().endsWith('{}')) return;
      raw.requests++;
      onRequest(socket);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const raw = {
    url: `http://127.0.0.1:${port}`,
    port,
    sockets,
    requests: 0,
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return closeAfterTest(raw);
}

/** Writes `text` every 20 ms for as long as the socket is open. */
export function drip(socket: Socket, text: string) {
  const timer = setInterval(() => socket.write(text), 20);
  socket.once('close', () => clearInterval(timer));
}

export const closed = (socket: Socket) => socket.closed || new Promise((resolve) => socket.once('close', resolve));
