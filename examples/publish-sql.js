// Publishes in the application's own transaction: the order and its event are saved together, or neither is.
//   DATABASE_URL=postgres://... node examples/publish-sql.js
import { publishWithSql } from 'hookwright/client';
import pg from 'pg';

const connection = new pg.Client(process.env.DATABASE_URL);
await connection.connect();
try {
  await connection.query('BEGIN');
  await connection.query('CREATE TEMPORARY TABLE orders (id serial, total numeric) ON COMMIT DROP');
  const { rows } = await connection.query('INSERT INTO orders (total) VALUES (25.00) RETURNING id AS order_id, total');
  const eventId = await publishWithSql(connection, { event_type: 'order.created', payload: rows[0] });
  await connection.query('COMMIT');
  console.log(eventId);
} finally {
  // Closing rolls back a transaction that has not committed.
  await connection.end();
}
