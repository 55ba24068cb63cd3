// An Express receiver that applies each order update once, and never an older one over a newer.
//   WEBHOOK_SECRETS=whsec_... DATABASE_URL=postgres://... node examples/receiver-inbox.js
// It expects payloads such as {"account": "acme", "order": "ord_1", "version": 2, "status": "paid"}.
import express from 'express';
import { createInbox, expressHandler } from 'hookwright/receiver';
import pg from 'pg';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await pool.query('CREATE TABLE IF NOT EXISTS orders (id text PRIMARY KEY, account text NOT NULL, status text)');

const inbox = createInbox(pool, { source: 'shop' });
await inbox.migrate();

const onEvent = inbox.once({
  async owns({ payload }, transaction) {
    const query = 'SELECT FROM orders WHERE id = $1 AND account = $2';
    return (await transaction.query(query, [payload.order, payload.account])).rowCount === 1;
  },
  version: ({ payload }) => ({ resource: `order:${payload.order}`, version: payload.version }),
  handle: ({ payload }, transaction) =>
    transaction.query('UPDATE orders SET status = $2 WHERE id = $1', [payload.order, payload.status]),
});

const app = express();
app.post('/webhooks', expressHandler({ secrets: process.env.WEBHOOK_SECRETS?.split(','), onEvent }));
// Body parsers come after the webhook route, which needs the raw bytes.
app.use(express.json());

const server = app.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  console.log(`listening on http://127.0.0.1:${server.address().port}`);
});
