import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { connect, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream';

export interface Tunnel {
  /** `address:port`, as the client asked for it. */
  authority: string;
  headers: http.IncomingHttpHeaders;
}

/** A CONNECT proxy on loopback. `decide` may delay a tunnel or refuse it with a status. It dials 127.0.0.1 alone. */
export async function startProxy(
  decide: (tunnel: Tunnel) => number | Promise<number> = () => 200,
  { tls }: { tls?: https.ServerOptions } = {},
) {
  const tunnels: Tunnel[] = [];
  const sockets = new Set<Socket>();
  const server = tls ? https.createServer(tls) : http.createServer();

  server.on('connect', async ({ url: authority = '', headers }: http.IncomingMessage, client: Socket) => {
    sockets.add(client.on('error', () => client.destroy()));
    tunnels.push({ authority, headers });
    const status = await decide({ authority, headers });
    const [host, port] = authority.split(':');
    if (status !== 200 || host !== '127.0.0.1')
      return client.end(`HTTP/1.1 ${status === 200 ? 502 : status} No\r\n\r\n`);

    const upstream = connect(Number(port), host, () => client.write('HTTP/1.1 200 Connected\r\n\r\n'));
    sockets.add(upstream);
    pipeline(client, upstream, client, () => upstream.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    tunnels,
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
