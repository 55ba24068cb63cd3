// Publishes over HTTP. Short outages are retried, and never make a second event.
//   HOOKWRIGHT_API_KEY=... node examples/publish-http.js
import { createClient } from 'hookwright/client';

const hookwright = createClient({
  url: process.env.HOOKWRIGHT_URL ?? 'http://127.0.0.1:8080',
  apiKey: process.env.HOOKWRIGHT_API_KEY,
});

const event = await hookwright.events.publish({
  event_type: 'order.created',
  payload: { order_id: 1001, total: '25.00' },
  // With a key of your own, running this program again sends nothing either.
  idempotency_key: 'order-1001-created',
});
console.log(event.id);
