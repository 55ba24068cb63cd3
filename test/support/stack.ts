import { randomBytes } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import pg from 'pg';
import { createLog } from '../../src/log.js';
import { generateMasterKey } from '../../src/secrets/keyring.js';
import { startService, type ServiceRole } from '../../src/service.js';
import { readSettings } from '../../src/settings.js';
import { installTemporalRuntime } from '../../src/temporal.js';
import { startDnsServer } from './dns-server.js';
import { createDatabase } from './postgres.js';
import { temporalAddress } from './temporal.js';
import { until } from './wait.js';

/** Every line that the stacks of this test file and Temporal's SDK have logged. */
export const logLines: string[] = [];
const log = createLog('debug', {
  write(line) {
    logLines.push(line);
    if (process.env.TEST_LOG) process.stderr.write(line);
  },
});
installTemporalRuntime(log);

export type Stack = Awaited<ReturnType<typeof startStack>>;

interface RequestOptions {
  key?: string | null;
  headers?: Record<string, string>;
}

/** Calls the API. A string or a Buffer is sent as it is. */
export function requester(url: string, apiKey: string) {
  return async (method: string, path: string, body?: unknown, { key = apiKey, headers }: RequestOptions = {}) => {
    const raw = typeof body === 'string' || Buffer.isBuffer(body);
    const response = await fetch(url + path, {
      method,
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: raw ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== '' && response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  };
}

/** The settings of a Hookwright with a task queue of its own, which may send to loopback. */
export function testEnvironment(databaseUrl: string, dnsServer: string): Record<string, string> {
  return {
    DATABASE_URL: databaseUrl,
    TEMPORAL_ADDRESS: temporalAddress(),
    PORT: '0',
    HOOKWRIGHT_TASK_QUEUE: `test-${randomBytes(6).toString('hex')}`,
    HOOKWRIGHT_MASTER_KEY: generateMasterKey(),
    HOOKWRIGHT_API_KEY: randomBytes(16).toString('hex'),
    HOOKWRIGHT_ALLOW_TARGETS: '127.0.0.1,localhost',
    HOOKWRIGHT_DNS_SERVERS: dnsServer,
  };
}

/** A whole Hookwright in this process, on a database of its own. Names resolve through `dns` alone. */
export async function startStack({ env: extra, roles }: { env?: Record<string, string>; roles?: ServiceRole[] } = {}) {
  const database = extra?.DATABASE_URL ? undefined : await createDatabase();
  const dns = await startDnsServer();
  const env = { ...testEnvironment(database?.url ?? '', dns.address), ...extra };
  const service = await startService(readSettings(env), { roles, log }).catch(async (error) => {
    await Promise.all([dns.close(), database?.drop()]);
    throw error;
  });
  const pool = new pg.Pool({ connectionString: env.DATABASE_URL, max: 4 }).on('error', () => undefined);
  const connection = Connection.lazy({ address: env.TEMPORAL_ADDRESS });
  const request = requester(service.url, env.HOOKWRIGHT_API_KEY);

  async function expectStatus(status: number, method: string, path: string, body?: unknown) {
    const answer = await request(method, path, body);
    if (answer.status !== status) throw new Error(`${method} ${path} gave ${answer.status}: ${answer.text}`);
    return answer.body;
  }

  return {
    url: service.url,
    apiKey: env.HOOKWRIGHT_API_KEY,
    databaseUrl: env.DATABASE_URL,
    env,
    dns,
    request,
    sql: async (text: string, params?: unknown[]) => (await pool.query(text, params)).rows,
    temporal: new Client({ connection }),

    /** An endpoint for every type, in a new tenant unless `fields` names one. */
    register: (url: string, fields = {}) =>
      expectStatus(201, 'POST', '/endpoints', {
        url,
        tenant: `tenant-${randomBytes(6).toString('hex')}`,
        ...(!('event_types' in fields) && { event_type: '*' }),
        ...fields,
      }),

    /** Publishes in the endpoint's tenant. */
    publish: ({ tenant }: { tenant: string }, fields = {}) =>
      expectStatus(202, 'POST', '/events', { tenant, event_type: 'order.created', payload: { id: 1 }, ...fields }),

    /** Waits until the delivery has ended, or meets `condition`. */
    delivery: (id: string, condition = (delivery) => delivery.status !== 'pending') =>
      until(
        async () => {
          const delivery = await expectStatus(200, 'GET', `/deliveries/${id}`);
          return condition(delivery) && delivery;
        },
        { message: `${id}: ${String(condition)}` },
      ),

    async stop() {
      await service.stop();
      await Promise.all([pool.end(), connection.close(), dns.close()]);
      await database?.drop();
    },
  };
}
