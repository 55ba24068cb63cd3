import { connect, type Socket } from 'node:net';
import type { Address } from '../target/index.js';
import { atDeadline } from './deadline.js';
import { explain, fail, type Failure } from './failure.js';

/** The head start that each address has over the next (RFC 8305). */
const STAGGER_MS = 250;

export type Dialled = { ok: true; socket: Socket; address: string } | Failure;

/** Starts a connection to one address, calls `done` once, and returns a way to give up before that. */
export type Dial = (address: string, port: number, done: (result: Dialled) => void) => { destroy(): void };

export const dialDirectly: Dial = (address, port, done) => {
  const socket = connect({ host: address, port, noDelay: true });
  const onError = (error: Error) => done(explain(error));
  return socket.once('error', onError).once('connect', () => {
    socket.off('error', onError);
    done({ ok: true, socket, address });
  });
};

/**
 * The first address to connect wins. Node's `autoSelectFamily` is no use here: it abandons a slow
 * connection when it starts the next, and cannot go through a proxy.
 */
export function dialFirst(dial: Dial, addresses: readonly Address[], port: number, deadline: number): Promise<Dialled> {
  return new Promise((resolve) => {
    const waiting = alternateFamilies(addresses);
    const running = new Set<ReturnType<Dial>>();
    let firstFailure: Failure | undefined;
    let stagger: NodeJS.Timeout | undefined;
    const timer = atDeadline(deadline, () => finish(fail('timeout', 'No connection could be made in time.')));

    function finish(result: Dialled) {
      clearTimeout(timer);
      clearTimeout(stagger);
      const losers = [...running];
      running.clear();
      for (const loser of losers) loser.destroy();
      resolve(result);
    }

    function startNext() {
      clearTimeout(stagger);
      const address = waiting.shift();
      if (!address) return;
      const attempt = dial(address.text, port, (result) => {
        if (!running.delete(attempt)) return;
        const outcome = result.ok ? result : (firstFailure ??= result);
        if (outcome.ok || (waiting.length === 0 && running.size === 0)) finish(outcome);
        else startNext();
      });
      running.add(attempt);
      if (waiting.length > 0) stagger = setTimeout(startNext, STAGGER_MS);
    }

    startNext();
  });
}

/** A tenant's DNS decides how many addresses there are, and each one tried holds a socket. */
const MAX_PER_FAMILY = 4;

/** IPv4 leads, as many container networks have no IPv6 route. */
function alternateFamilies(addresses: readonly Address[]): Address[] {
  const families = ['ipv4', 'ipv6'].map((family) => addresses.filter(({ ip }) => ip.kind() === family));
  return Array.from({ length: MAX_PER_FAMILY }, (_, turn) => families.flatMap((family) => family[turn] ?? [])).flat();
}
