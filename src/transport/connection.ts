import type { Socket } from 'node:net';
import { Client, type Dispatcher } from 'undici';
import { ContinueFilter } from './continue-filter.js';
import type { Peer } from './route.js';

const KEEP_ALIVE_MS = 30_000;

/** HTTP/1.1, one request at a time, on one socket to a vetted address. undici is never let open another. */
export class Connection {
  readonly #client: Client;
  readonly #filter = new ContinueFilter();

  constructor(
    readonly peer: Peer,
    readonly address: string,
    readonly socket: Socket,
  ) {
    // A request in flight hears of an error from undici. This covers the moment before undici listens.
    socket.on('error', () => socket.destroy());
    this.#client = new Client(peer.target.origin, {
      // undici's timeouts measure silence. The attempt's deadline replaces them.
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: KEEP_ALIVE_MS,
      keepAliveMaxTimeout: KEEP_ALIVE_MS,
      keepAliveTimeoutThreshold: 1000,
      // undici stalls if it is called back at once.
      connect: (_options, callback) =>
        queueMicrotask(() => {
          if (socket.destroyed) callback(Object.assign(new Error('Closed'), { code: 'ECONNRESET' }), null);
          else callback(null, socket);
        }),
    });
    // undici pulls with read(), which emits each chunk as 'data' before returning it.
    this.#client.once('connect', () => socket.on('data', (chunk: Buffer) => this.#filter.rewrite(chunk)));
  }

  post(path: string, headers: Record<string, string>, body: Buffer, handler: Dispatcher.DispatchHandler): void {
    this.#filter.expectAnswer();
    this.#client.dispatch({ method: 'POST', path, headers, body }, handler);
  }
}
