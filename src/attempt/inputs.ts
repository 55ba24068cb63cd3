import { LRUCache } from 'lru-cache';
import type { Keyring } from '../secrets/keyring.js';
import type { Database } from '../store/database.js';
import { readEndpoints } from '../store/endpoints.js';
import { readMessages } from '../store/events.js';
import type { Lease } from '../store/leases.js';
import type { Transport } from '../transport/index.js';
import { toDestination, type Destination, type Payload } from './destination.js';
import type { OurFault } from './outcome.js';

/** About 3 KB each. */
const MAX_CACHED_DESTINATIONS = 20_000;

/** What an attempt sends, and where. `gone`: its event was erased or its endpoint stopped since the claim. */
export type Input =
  | { status: 'ready'; destination: Destination; payload: Payload }
  | { status: 'gone' }
  | { status: 'fault'; cause: OurFault; error: unknown };

/** Loads the inputs of a claim's leases together. Never rejects. */
export type LoadInputs = (leases: Lease[]) => Promise<(lease: Lease) => Input>;

export function createInputLoader(db: Database, keyring: Keyring, transport: Transport): LoadInputs {
  const cache = new LRUCache<string, Destination>({ max: MAX_CACHED_DESTINATIONS });

  /** A lease tells its endpoint's version, so a cached destination is never stale. */
  async function loadDestinations(leases: Lease[]) {
    const destinations = new Map<string, Destination | Error | undefined>();
    for (const { endpoint_id, endpoint_version } of leases) {
      const cached = cache.get(endpoint_id);
      destinations.set(endpoint_id, cached && cached.version >= endpoint_version ? cached : undefined);
    }
    const missing = [...destinations.keys()].filter((id) => !destinations.get(id));
    for (const endpoint of missing.length > 0 ? await readEndpoints(db, missing) : []) {
      if (!endpoint.active) continue;
      try {
        const destination = toDestination(endpoint, keyring, transport);
        destinations.set(endpoint.id, destination);
        cache.set(endpoint.id, destination);
      } catch (error) {
        destinations.set(endpoint.id, error as Error);
      }
    }
    return destinations;
  }

  async function loadPayloads(leases: Lease[]) {
    const messages = await readMessages(db, [...new Set(leases.map(({ event_id }) => event_id))]);
    return new Map(messages.map(({ id, payload, traceparent }) => [id, { body: Buffer.from(payload), traceparent }]));
  }

  return async (leases) => {
    try {
      const [destinations, payloads] = await Promise.all([loadDestinations(leases), loadPayloads(leases)]);
      return ({ endpoint_id, event_id }) => {
        const [destination, payload] = [destinations.get(endpoint_id), payloads.get(event_id)];
        if (!destination || !payload) return { status: 'gone' };
        if ('route' in destination) return { status: 'ready', destination, payload };
        return { status: 'fault', cause: 'seal', error: destination };
      };
    } catch (error) {
      return () => ({ status: 'fault', cause: 'database', error });
    }
  };
}
