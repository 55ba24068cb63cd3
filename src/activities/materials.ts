import { LRUCache } from 'lru-cache';
import type { RetryPolicy } from '../retry/policy.js';
import { openCredentials } from '../secrets/credentials.js';
import type { Keyring } from '../secrets/keyring.js';
import { createSigner, type Signer } from '../signing/index.js';
import type { Database } from '../store/database.js';
import { readEndpoints, type EndpointRow } from '../store/endpoints.js';
import { readMessages, type Grant } from '../store/leases.js';
import type { Route, Transport } from '../transport/index.js';
import { VERSION } from '../version.js';

/** Blanking a shorter value, such as `1` or `true`, would mangle every excerpt. */
const SHORTEST_SECRET_HEADER = 6;

/** One version of an endpoint, unsealed and ready to send to. */
export interface Destination extends RetryPolicy {
  version: number;
  route: Route;
  sign: Signer;
  headers: Record<string, string>;
  /** Kept out of a stored excerpt, should the receiver echo them. */
  secrets: string[];
}

export interface Material {
  destination: Destination;
  body: Buffer;
  traceparent: string | null;
}

/** What each grant needs to be sent, in order. Undefined where its endpoint or event has just gone. */
export type LoadMaterials = (grants: Grant[]) => Promise<(Material | Error | undefined)[]>;

export function createMaterialLoader(db: Database, keyring: Keyring, transport: Transport): LoadMaterials {
  const cache = new LRUCache<string, Destination>({ max: 20_000 });

  function prepare(endpoint: EndpointRow): Destination {
    const { current, previous, url, headers, auth, client_certificate } = openCredentials(keyring, endpoint);
    const custom = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value] as const);
    const destination = {
      version: endpoint.version,
      max_retries: endpoint.max_retries,
      retry_schedule: endpoint.retry_schedule,
      route: transport.route({ url, trusted: endpoint.url_trusted, auth, client_certificate }),
      sign: createSigner(endpoint.signature_schemes, current, previous),
      headers: {
        'user-agent': `Hookwright/${VERSION}`,
        ...Object.fromEntries(custom),
        'content-type': 'application/json',
      },
      secrets: [
        ...Object.values(headers).filter(({ length }) => length >= SHORTEST_SECRET_HEADER),
        current.secret,
        ...(previous ? [previous.secret] : []),
      ],
    };
    cache.set(endpoint.id, destination);
    return destination;
  }

  /** The claim tells each endpoint's version, so a cached one is never stale. */
  async function loadDestinations(grants: Grant[]) {
    const destinations = new Map<string, Destination | Error | undefined>();
    for (const { endpoint_id, endpoint_version } of grants) {
      const cached = cache.get(endpoint_id);
      destinations.set(endpoint_id, cached && cached.version >= endpoint_version ? cached : undefined);
    }
    const missing = [...destinations.keys()].filter((id) => !destinations.get(id));
    for (const endpoint of missing.length > 0 ? await readEndpoints(db, missing) : []) {
      try {
        if (endpoint.active) destinations.set(endpoint.id, prepare(endpoint));
      } catch (error) {
        // One endpoint that cannot be unsealed must not stop the others of its claim.
        destinations.set(endpoint.id, error as Error);
      }
    }
    return destinations;
  }

  return async (grants) => {
    const eventIds = [...new Set(grants.map(({ event_id }) => event_id))];
    const [destinations, rows] = await Promise.all([loadDestinations(grants), readMessages(db, eventIds)]);
    const messages = new Map(rows.map((row) => [row.id, { body: Buffer.from(row.payload), trace: row.traceparent }]));
    return grants.map(({ endpoint_id, event_id }) => {
      const destination = destinations.get(endpoint_id);
      const message = messages.get(event_id);
      if (destination && !('route' in destination)) return destination;
      return destination && message && { destination, body: message.body, traceparent: message.trace };
    });
  };
}
