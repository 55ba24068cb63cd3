import type { Client, EventType } from '../api.js';

export async function wholeCatalogue(client: Client): Promise<EventType[]> {
  const entries = [];
  for await (const entry of client.eventTypes.all({ limit: 500 })) entries.push(entry);
  return entries;
}
