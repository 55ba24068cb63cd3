import { atDeadline } from './deadline.js';

const FIRST_OPENINGS = 16;

interface PeerOpenings {
  opening: number;
  open: number;
  waiting: Set<() => void>;
}

/**
 * Slow start for connections. A peer may have as many being opened as it has open, so their number doubles with each
 * round trip while requests wait. A burst to a quick receiver then shares a few sockets, and pays few handshakes.
 */
export class Openings {
  readonly #peers = new Map<string, PeerOpenings>();

  /** False if the caller is to `wait` instead. */
  hasRoom(key: string): boolean {
    const peer = this.#peers.get(key);
    return !peer || peer.opening < Math.max(FIRST_OPENINGS, peer.open);
  }

  /** Calls `retry` once: when a socket is free, when another may be opened, or at the deadline. */
  wait(key: string, deadline: number, retry: () => void): void {
    const { waiting } = this.#of(key);
    const wake = () => {
      waiting.delete(wake);
      clearTimeout(timer);
      retry();
    };
    const timer = atDeadline(deadline, wake);
    waiting.add(wake);
  }

  socketFreed(key: string): void {
    this.#peers.get(key)?.waiting.values().next().value?.();
  }

  /** Adds to a peer's counts. */
  count(key: string, { opening = 0, open = 0 }): void {
    const peer = this.#of(key);
    peer.opening += opening;
    peer.open += open;
    while (peer.waiting.size > 0 && this.hasRoom(key)) this.socketFreed(key);
    if (peer.opening + peer.open === 0) this.#peers.delete(key);
  }

  #of(key: string): PeerOpenings {
    const peer = this.#peers.get(key) ?? { opening: 0, open: 0, waiting: new Set() };
    this.#peers.set(key, peer);
    return peer;
  }
}
