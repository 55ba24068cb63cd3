// An ordinary workflow for each delivery, with four ordinary activities.
import { lookup } from 'node:dns/promises';
import ipaddr from 'ipaddr.js';
import pg from 'pg';
import { Agent } from 'undici';
import { createStore, MOST_ATTEMPTS, send, sign, succeeded, type Answer, type Delivery } from './home-made.js';
import { createWorkflowRunner, type TemporalSettings } from './temporal-worker.js';

const settings: TemporalSettings & { databaseUrl: string } = JSON.parse(process.argv[2] ?? '');
const pool = new pg.Pool({ connectionString: settings.databaseUrl });
const store = createStore(pool);
const agent = new Agent();
const runner = createWorkflowRunner(settings);

const activities = {
  async validateTarget({ endpoint_id }: Delivery) {
    const { address } = await lookup(new URL((await store.target(endpoint_id)).origin).hostname);
    if (ipaddr.parse(address).range() !== 'loopback') throw new Error('The benchmark sends only to loopback.');
  },
  async signRequest(delivery: Delivery, attempt: number) {
    return sign(await store.target(delivery.endpoint_id), delivery, attempt, await store.body(delivery));
  },
  async sendRequest(delivery: Delivery, headers: Record<string, string>) {
    return send(agent, await store.target(delivery.endpoint_id), headers, await store.body(delivery));
  },
  async recordAttempt(delivery: Delivery, attempt: number, answer: Answer) {
    await store.record(delivery, attempt, answer);
    const last = succeeded(answer) || attempt === MOST_ATTEMPTS;
    if (last) runner.ended(delivery.id);
    return last;
  },
};
export type Activities = typeof activities;

const { rows } = await pool.query<Delivery>('SELECT id, event_id, endpoint_id, event_type FROM deliveries ORDER BY id');
await runner.run('textbook', rows, { eager: false, activities });
