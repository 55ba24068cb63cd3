import type { Dispatcher } from 'undici';
import type { Connection } from './connection.js';
import { atDeadline } from './deadline.js';
import { codeOf, explain, fail, type Failure } from './failure.js';

/** Reading a modest body to its end keeps the socket. Past this, closing it is cheaper. */
const MAX_BODY_BYTES = 64 * 1024;
/** A body sent a byte at a time would otherwise cost an object for each. */
const MAX_CHUNKS = 1024;
const CLOSED_BY_PEER = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];
const RETRY_AFTER = 'retry-after';

export interface Post {
  headers: Record<string, string>;
  body: Buffer;
  deadline: number;
  /** How long the answer's body may lag behind its status. */
  bodyWaitMs: number;
}

/** An answer of any status, with as much of its body as came. */
export interface Reply {
  ok: true;
  status: number;
  retryAfter: string | undefined;
  chunks: Buffer[];
}

/** `complete`: the socket can be used again. `dropped`: the peer closed it before any byte of an answer. */
export type Ending = 'complete' | 'dropped' | 'cut';

/**
 * One request and its answer. It uses undici's raw callbacks: the newer ones build two header objects
 * for every answer, and we need one header of a failed one.
 */
export class Exchange implements Dispatcher.DispatchHandler {
  #timer: NodeJS.Timeout;
  #reply: Reply | undefined;
  #bodyBytes = 0;
  #answering = false;
  #ended = false;

  constructor(
    private readonly connection: Connection,
    private readonly post: Post,
    private readonly done: (outcome: Reply | Failure, ending: Ending) => void,
  ) {
    this.#timer = atDeadline(post.deadline, this.#cut);
  }

  onConnect(): void {
    // undici requires this callback. Its argument would abort the request, which closing the socket does too.
  }

  onResponseStarted(): void {
    this.#answering = true;
  }

  onHeaders(status: number, headers: Buffer[]): boolean {
    if (status < 200) return true;
    this.#reply = { ok: true, status, retryAfter: status < 300 ? undefined : findRetryAfter(headers), chunks: [] };
    clearTimeout(this.#timer);
    this.#timer = atDeadline(Math.min(this.post.deadline, performance.now() + this.post.bodyWaitMs), this.#cut);
    return true;
  }

  onData(chunk: Buffer): boolean {
    // Copied, since a chunk is a view that would hold on to the socket's whole buffer.
    const count = this.#reply?.chunks.push(Buffer.from(chunk)) ?? 0;
    this.#bodyBytes += chunk.length;
    if (this.#bodyBytes > MAX_BODY_BYTES || count > MAX_CHUNKS) this.#cut();
    return true;
  }

  onComplete(): void {
    if (this.#reply) this.#end(this.#reply, 'complete');
  }

  /** Once the status has come, it stands, whatever happens to the body. */
  onError(error: Error): void {
    const dropped = !this.#answering && CLOSED_BY_PEER.includes(codeOf(error));
    this.#end(this.#reply ?? explain(error), dropped ? 'dropped' : 'cut');
  }

  readonly #cut = () => this.#end(this.#reply ?? fail('timeout', 'The server did not answer in time.'), 'cut');

  #end(outcome: Reply | Failure, ending: Ending): void {
    if (this.#ended) return;
    this.#ended = true;
    clearTimeout(this.#timer);
    if (ending !== 'complete') this.connection.socket.destroy();
    this.done(outcome, ending);
  }
}

function findRetryAfter(headers: Buffer[]): string | undefined {
  const index = headers.findIndex((name, at) => at % 2 === 0 && name.toString('latin1').toLowerCase() === RETRY_AFTER);
  return index < 0 ? undefined : headers[index + 1]?.toString('latin1');
}
