// Compiled by types.test.ts, as an application would use the package.
import type { Client as Temporal } from '@temporalio/client';
import { createClient, publishWithSql, publishWithTemporal, type EventInput } from 'hookwright/client';
import type { Pool, PoolClient } from 'pg';

export async function publishEverywhere(pool: Pool, transaction: PoolClient, temporal: Temporal): Promise<string[]> {
  const event: EventInput<{ id: number }> = { event_type: 'order.created', payload: { id: 1 } };
  const { events } = createClient({ url: 'https://hooks.example.com', apiKey: 'key' });
  // @ts-expect-error An event has a payload.
  await events.publish({ event_type: 'order.created' });
  // @ts-expect-error It has only one.
  await events.publish({ event_type: 'order.created', payload: 1, payload_json: '1' });
  return [
    (await events.publish(event)).id,
    await publishWithSql(pool, event),
    await publishWithSql(transaction, event),
    (await publishWithTemporal(temporal, event)).id,
  ];
}
