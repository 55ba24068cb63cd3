import type { RecordWithTtl } from 'node:dns';
import { lookup, Resolver as DnsClient } from 'node:dns/promises';
import { LRUCache } from 'lru-cache';
import { parseAddress, type Address, type Target } from '../target/index.js';
import { within } from './deadline.js';
import { codeOf, fail, type Failure } from './failure.js';
import { readHostsFile } from './hosts-file.js';

const MAX_CACHE_SECONDS = 5;
const MAX_CACHED_NAMES = 20_000;
/** Some DNS servers never answer AAAA queries, so one family's answer waits only this long for the other's. */
const OTHER_FAMILY_MS = 500;

export type Resolution = { ok: true; addresses: readonly Address[] } | Failure;

/** Finds addresses without judging them. Queries use no thread, so a name that hangs delays no other. */
export class Resolver {
  // c-ares shortens its timeout for a server that is usually quick, so three tries would give up after 3 s.
  readonly #client = new DnsClient({ timeout: 2000, tries: 6 });
  readonly #cache = new LRUCache<string, Resolution>({ max: MAX_CACHED_NAMES });
  readonly #pending = new Map<string, Promise<Resolution>>();
  readonly #hosts: Map<string, string[]>;
  readonly #hasOwnServers: boolean;

  constructor(servers: string[] = [], hostsFile = '/etc/hosts') {
    this.#hosts = readHostsFile(hostsFile);
    this.#hasOwnServers = servers.length > 0;
    if (this.#hasOwnServers) this.#client.setServers(servers);
  }

  resolve({ hostname, addresses, reach }: Target, deadline: number): Resolution | Promise<Resolution> {
    if (addresses) return { ok: true, addresses };
    // The system's lookup knows search domains but blocks a thread, so it serves the operator's own hosts alone.
    const bySystem = reach !== 'public' && !this.#hasOwnServers;
    const key = bySystem ? `system ${hostname}` : hostname;
    return this.#cache.get(key) ?? this.#join(key, () => this.#find(hostname, bySystem), deadline);
  }

  close(): void {
    this.#client.cancel();
  }

  async #join(key: string, find: () => Promise<RecordWithTtl[]>, deadline: number): Promise<Resolution> {
    let pending = this.#pending.get(key);
    if (!pending) {
      pending = find()
        .then((records) => this.#remember(key, records))
        .catch(explainLookup)
        .finally(() => this.#pending.delete(key));
      this.#pending.set(key, pending);
    }
    return (await within(deadline, pending)) ?? fail('timeout', 'The DNS lookup did not finish in time.');
  }

  #remember(key: string, records: RecordWithTtl[]): Resolution {
    const resolution = { ok: true, addresses: records.map(({ address }) => parseAddress(address)) } as const;
    const seconds = Math.min(MAX_CACHE_SECONDS, ...records.map(({ ttl }) => ttl));
    if (seconds > 0) this.#cache.set(key, resolution, { ttl: seconds * 1000 });
    return resolution;
  }

  async #find(hostname: string, bySystem: boolean): Promise<RecordWithTtl[]> {
    const pinned = this.#hosts.get(hostname);
    if (pinned) return pinned.map((address) => ({ address, ttl: MAX_CACHE_SECONDS }));
    if (bySystem) return (await lookup(hostname, { all: true })).map(({ address }) => ({ address, ttl: 1 }));

    const queries = [this.#client.resolve4(hostname, { ttl: true }), this.#client.resolve6(hostname, { ttl: true })];
    await Promise.any(queries.map(requireRecords));
    const deadline = performance.now() + OTHER_FAMILY_MS;
    const answers = await Promise.all(queries.map((query) => within(deadline, query).catch(() => undefined)));
    return answers.flatMap((records) => records ?? []);
  }
}

/** A CNAME that leads to no address comes back as an empty success. */
async function requireRecords(query: Promise<RecordWithTtl[]>): Promise<void> {
  if ((await query).length === 0) throw Object.assign(new Error('No address'), { code: 'ENODATA' });
}

function explainLookup(error: unknown): Failure {
  const { errors = [error] } = error as { errors?: unknown[] };
  const trouble = errors.map(codeOf).find((code) => code !== 'ENOTFOUND' && code !== 'ENODATA');
  return trouble === undefined
    ? fail('dns', 'The host name has no address in DNS. Check its spelling and its records.')
    : fail('dns', `The DNS lookup failed (${trouble}).`);
}
