// Publishes through Temporal, which holds the event for as long as Hookwright is down.
//   TEMPORAL_ADDRESS=127.0.0.1:7233 node examples/publish-temporal.js
import { Client, Connection } from '@temporalio/client';
import { publishWithTemporal } from 'hookwright/client';

const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });
const temporal = new Client({ connection, namespace: process.env.TEMPORAL_NAMESPACE });

const event = await publishWithTemporal(
  temporal,
  { event_type: 'order.created', payload: { order_id: 1003, total: '25.00' } },
  { taskQueue: process.env.HOOKWRIGHT_TASK_QUEUE },
);
console.log(event.id);
await connection.close();
