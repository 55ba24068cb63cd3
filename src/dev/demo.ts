import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from '../client/index.js';
import { nodeHandler } from '../receiver/index.js';
import { generateSecret } from '../signing/index.js';

export const DEMO_TENANT = 'demo';
const GIVE_UP_MS = 60_000;

/** A receiver on loopback that fails once and then accepts. Its `target` is the only private one that it needs. */
export async function startDemo() {
  const secret = generateSecret();
  let failedOnce = false;
  const server = createServer();
  const handle = nodeHandler({
    secrets: [secret],
    onEvent({ id }) {
      const answer = failedOnce ? '204' : '500 on purpose, to show a retry';
      console.log(`  The demo receiver got ${id}: signature verified, answered ${answer}.`);
      if (failedOnce) return;
      failedOnce = true;
      throw new Error('Failing on purpose.');
    },
    onError: () => undefined,
    onRefusal: ({ message }) => console.log(`  The demo receiver refused a request: ${message}`),
  });
  server.on('request', (request, response) => void handle(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const target = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  async function show(url: string, apiKey: string) {
    const client = createClient({ url, apiKey });
    const ours = { tenant: DEMO_TENANT, external_id: 'demo-receiver' };
    for await (const { id } of client.endpoints.all(ours)) await client.endpoints.delete(id);
    await client.endpoints.create({ ...ours, url: `http://${target}/webhooks`, event_type: '*', secret });

    console.log(`\nDemo: publishing order.created to a receiver at ${target}.`);
    const event = { tenant: DEMO_TENANT, event_type: 'order.created', payload: { id: 1, total: '25.00' } };
    const id = (await client.events.publish(event)).deliveries.at(-1)?.id ?? '';
    const giveUpAt = Date.now() + GIVE_UP_MS;
    let delivery = await client.deliveries.get(id);
    while (delivery.status === 'pending' && Date.now() < giveUpAt) {
      await sleep(100);
      delivery = await client.deliveries.get(id);
    }
    console.log(`  ${id} is ${delivery.status} after ${delivery.attempt_count} attempts.`);
    const workflows = (await client.me()).temporal_workflows_url;
    if (workflows && delivery.workflow_id) console.log(`  Its workflow: ${workflows}/${delivery.workflow_id}`);
  }

  async function stop() {
    server.closeAllConnections();
    await once(server.close(), 'close');
  }

  return { target, show, stop };
}
