import { isIP, type Socket } from 'node:net';
import { connect, createSecureContext, type SecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import type { ClientCertificate } from './client-certificate.js';
import { atDeadline } from './deadline.js';
import { explain, fail, type Failure } from './failure.js';
import type { Peer } from './route.js';

/** A resumed session skips the certificate check, so this also bounds how long an expired one goes unnoticed. */
const SESSION_MS = 10 * 60_000;
const MAX_SESSION_BYTES = 32 * 1024 * 1024;

/** Does TLS handshakes, sharing secure contexts and resuming sessions. */
export class TlsClient {
  readonly #ca: string | undefined;
  readonly #anonymous: SecureContext;
  readonly #identified = new WeakMap<ClientCertificate, SecureContext>();
  readonly #sessions = new LRUCache<string, Buffer>({
    maxSize: MAX_SESSION_BYTES,
    sizeCalculation: (session) => session.length,
    ttl: SESSION_MS,
    noUpdateTTL: true,
  });

  constructor(ca?: string) {
    this.#ca = ca;
    this.#anonymous = this.#createContext();
  }

  /** Takes over `plain`, and destroys it on failure. */
  handshake(plain: Socket, peer: Peer, deadline: number): Promise<{ ok: true; socket: Socket } | Failure> {
    const { hostname } = peer.target;
    return new Promise((resolve) => {
      const giveUp = (failure: Failure) => {
        clearTimeout(timer);
        plain.destroy();
        this.#sessions.delete(peer.key);
        resolve(failure);
      };
      const timer = atDeadline(deadline, () => giveUp(fail('timeout', 'The TLS handshake did not finish in time.')));
      const onError = (error: unknown) => giveUp(explain(error));
      try {
        const socket = connect({
          socket: plain,
          host: hostname,
          servername: isIP(hostname) ? undefined : hostname,
          secureContext: this.#contextFor(peer.certificate),
          session: this.#sessions.get(peer.key),
          ALPNProtocols: ['http/1.1'],
          // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn it off.
          rejectUnauthorized: true,
        });
        socket.on('error', onError);
        socket.on('session', (session: Buffer) => this.#sessions.set(peer.key, session));
        socket.once('secureConnect', () => {
          clearTimeout(timer);
          resolve({ ok: true, socket: socket.off('error', onError) });
        });
      } catch (error) {
        onError(error);
      }
    });
  }

  #contextFor(certificate?: ClientCertificate): SecureContext {
    if (!certificate) return this.#anonymous;
    const context = this.#identified.get(certificate) ?? this.#createContext(certificate);
    this.#identified.set(certificate, context);
    return context;
  }

  #createContext(certificate?: ClientCertificate): SecureContext {
    return createSecureContext({ cert: certificate?.cert, key: certificate?.key, ca: this.#ca, minVersion: 'TLSv1.2' });
  }
}
