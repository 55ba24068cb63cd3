import { setTimeout as sleep } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { startReceiver, type ReceivedRequest } from '../test/support/receiver.js';
import type { Arrival } from './ledger.js';

/** An event's payload, which tells the receiver how to treat it. */
export interface Script {
  event: string;
  /** How many of its attempts to refuse. */
  refusals: number;
  hold_ms: number;
}

function isSigned({ body, headers }: ReceivedRequest, secret: string): boolean {
  try {
    new Webhook(secret).verify(body, headers as Record<string, string>);
    return true;
  } catch {
    return false;
  }
}

/** Writes each request into `arrivals`. An endpoint's path is its name. */
export function startLedgerReceiver(arrivals: Arrival[], secrets: ReadonlyMap<string, string>) {
  const attemptsSeen = new Map<string, string[]>();

  return startReceiver(async (request, response) => {
    const [endpoint, body] = [request.path.slice(1), request.body.toString()];
    const { event, refusals, hold_ms } = JSON.parse(body) as Script;
    const attempt = `${request.headers['x-webhook-delivery']}/${request.headers['x-webhook-attempt']}`;
    const attempts = [...new Set(attemptsSeen.get(`${endpoint} ${event}`)).add(attempt)];
    attemptsSeen.set(`${endpoint} ${event}`, attempts);

    const signed = isSigned(request, secrets.get(endpoint) ?? '');
    const accepted = attempts.indexOf(attempt) >= refusals;
    const arrival = { endpoint, event, body, attempt, signed, accepted, at: performance.now(), endedAt: Infinity };
    arrivals.push(arrival);
    await Promise.race([sleep(hold_ms), new Promise((closed) => response.once('close', closed))]);
    arrival.endedAt = performance.now();
    return accepted ? 200 : 500;
  });
}
