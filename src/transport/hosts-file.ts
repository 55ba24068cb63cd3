import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';

/** Names and their addresses. Node's non-blocking resolver does not read this file. */
export function readHostsFile(path: string): Map<string, string[]> {
  const hosts = new Map<string, string[]>();
  if (!existsSync(path)) return hosts;
  for (const line of readFileSync(path, 'utf8').split('\n')) {
    const [address = '', ...names] = line.replace(/#.*/, '').trim().toLowerCase().split(/\s+/);
    if (!isIP(address)) continue;
    for (const name of names) hosts.set(name, [...(hosts.get(name) ?? []), address]);
  }
  return hosts;
}
