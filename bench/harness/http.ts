import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { API_KEY } from '../workload.js';

/** Splits a stream into HTTP messages. It knows only Content-Length, and so costs a fraction of node:http's CPU. */
export function readMessages(socket: Socket, onMessage: (head: string, body: Buffer) => void) {
  let chunks: Buffer[] = [];
  let missing = 0;
  socket.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    if ((missing -= chunk.length) > 0) return;
    let data = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    for (let headEnd; (headEnd = data.indexOf('\r\n\r\n')) !== -1;) {
      const head = data.toString('latin1', 0, headEnd);
      const end = headEnd + 4 + Number(/\ncontent-length: *(\d+)/i.exec(head)?.[1] ?? 0);
      if ((missing = end - data.length) > 0) break;
      onMessage(head, data.subarray(headEnd + 4, end));
      data = data.subarray(end);
    }
    chunks = data.length > 0 ? [data] : [];
  });
}

const MOST_CONNECTIONS = 512;

export type HttpClient = ReturnType<typeof createHttpClient>;

/** Keep-alive connections to a port on loopback, one request at a time on each. Any answer but 2xx rejects. */
export function createHttpClient(port: number, key = API_KEY) {
  const open = new Map<Socket, { resolve: (body: Buffer) => void; reject: (error: Error) => void } | undefined>();
  const idle: Socket[] = [];
  const waiting: ((socket: Socket) => void)[] = [];

  function dial() {
    const socket = connect({ port, host: '127.0.0.1', noDelay: true });
    readMessages(socket, (head, body) => {
      const caller = open.get(socket);
      if (head[9] === '2') caller?.resolve(body);
      else caller?.reject(new Error(`The API answered ${head.slice(9, 12)}: ${body.toString()}`));
      const next = waiting.shift();
      if (next) next(socket);
      else idle.push(socket);
    });
    void once(socket, 'close')
      .catch(() => undefined)
      .then(() => {
        open.get(socket)?.reject(new Error('The API closed a connection.'));
        open.delete(socket);
        if (idle.includes(socket)) idle.splice(idle.indexOf(socket), 1);
      });
    return socket;
  }

  return {
    request: (method: string, path: string, body = '') =>
      new Promise<Buffer>((resolve, reject) => {
        const content = body && `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\n`;
        const send = (socket: Socket) => {
          open.set(socket, { resolve, reject });
          socket.write(
            `${method} ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\nauthorization: Bearer ${key}\r\n${content}\r\n${body}`,
          );
        };
        if (idle.length > 0 || open.size < MOST_CONNECTIONS) send(idle.pop() ?? dial());
        else waiting.push(send);
      }),
    close() {
      for (const socket of open.keys()) socket.destroy();
    },
  };
}
