import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { createLog } from '../../src/log.js';
import { startReceiver } from '../support/receiver.js';
import { logLines, startStack, type Stack } from '../support/stack.js';

const [PATH, PAYLOAD, PASSWORD, HEADER] = ['/path-3f9a1c', 'payload-77c2e0', 'password-b41d55', 'header-90e6aa'];

/** The needles that the text holds, as they are or in hex or base64. */
function found(text: string, needles: string[]) {
  const spellings = (needle) => [
    needle,
    Buffer.from(needle).toString('hex'),
    Buffer.from(needle).toString('base64url').slice(0, -2),
  ];
  return needles.filter((needle) => spellings(needle).some((spelling) => text.includes(spelling)));
}

/** Every string and every payload in a history. */
function textOf(value): string {
  if (ArrayBuffer.isView(value)) return Buffer.from(value).toString();
  return value && typeof value === 'object' ? Object.values(value).map(textOf).join('\n') : String(value);
}

describe.each(['auto', 'batch'])('after deliveries, retries and errors in the %s lane', (lane) => {
  let stack: Stack;
  let secrets: string[];
  let histories: string;

  async function dump() {
    const tables = await stack.sql(`SELECT tablename FROM pg_tables WHERE schemaname = 'hookwright'`);
    const rows = tables.map(({ tablename }) => stack.sql(`SELECT t::text FROM hookwright.${tablename} t`));
    return JSON.stringify(await Promise.all(rows));
  }

  beforeAll(async () => {
    stack = await startStack({ env: { HOOKWRIGHT_LANE: lane } });
    // It echoes all that it gets, as debugging pages do, and fails in two ways before it accepts.
    const receiver = await startReceiver(({ headers, path, body }, response) => {
      const attempt = headers['x-webhook-attempt'];
      if (attempt === '2') response.destroy();
      else response.writeHead(attempt === '1' ? 500 : 200).end(JSON.stringify([headers, path, body.toString()]));
    });
    const fields = { tenant: 'one', retry_schedule: [0, 0], headers: { 'X-Key': HEADER } };
    const generated = await stack.register(receiver.url.replace('//', `//user:${PASSWORD}@`) + PATH, fields);
    const supplied = await stack.register(receiver.url + PATH, { ...fields, secret: 'supplied-5d0c81-secret' });
    await stack.register(`https://unknown.example.com${PATH}`, fields);
    const rotated = (await stack.request('POST', `/endpoints/${generated.id}/rotate-secret`)).body;
    const { key } = (await stack.request('POST', '/api-keys', { role: 'support' })).body;
    await stack.request('POST', '/events', `{"event_type": "a b", "payload": "${PAYLOAD}"}`);
    await stack.request('POST', '/events', `{"payload": "${PAYLOAD}"`);
    await stack.request('POST', '/endpoints', { url: `ftp://${PASSWORD}${PATH}`, secret: supplied.secret });

    const { deliveries } = await stack.publish(generated, { payload: PAYLOAD });
    for (const { id } of deliveries)
      await stack.temporal.workflow
        .getHandle((await stack.delivery(id)).workflow_id)
        .result()
        .catch(() => undefined);
    histories = '';
    const query = `TaskQueue = '${stack.env.HOOKWRIGHT_TASK_QUEUE}'`;
    for await (const { history } of stack.temporal.workflow.list({ query }).intoHistories())
      histories += textOf(history);
    await receiver.close();

    const signatures = receiver.requests.flatMap(({ headers }) =>
      ['webhook-signature', 'x-webhook-signature', 'x-webhook-signature-next', 'authorization'].flatMap(
        (name) => headers[name]?.match(/[\w+/]{20,}/g) ?? [],
      ),
    );
    expect(signatures.length).toBeGreaterThan(15);
    const keys = [key, stack.apiKey, stack.env.HOOKWRIGHT_MASTER_KEY];
    const endpointSecrets = [generated, supplied, rotated].map(({ secret }) => secret.replace('whsec_', ''));
    secrets = [...endpointSecrets, ...signatures, ...keys, PASSWORD, HEADER, 'whsk_'];
  });
  afterAll(() => stack.stop());

  test('the database holds no secret or signature', async () => {
    const text = await dump();
    expect(found(text, [PATH, PAYLOAD])).toEqual([PATH, PAYLOAD]);
    expect(found(text, secrets)).toEqual([]);
  });

  test('histories and logs hold no secret, signature, URL or payload', () => {
    expect(histories).toContain(lane === 'batch' ? 'sendBatch' : 'recordAttempt');
    expect(logLines.join('')).toContain('attempt failed');
    expect(found(histories + logLines.join(''), [...secrets, PATH, PAYLOAD, 'unknown.example.com'])).toEqual([]);
  });

  test('the scan finds a secret planted in a row, a history or a log', async () => {
    const [secret] = secrets;
    await stack.sql(`INSERT INTO hookwright.event_types VALUES ('a', $1::bytea::text, '1', now())`, [
      Buffer.from(secret),
    ]);
    expect(found(await dump(), secrets)).toEqual([secret]);

    const handle = await stack.temporal.workflow.start('none', {
      workflowId: `planted-${lane}`,
      taskQueue: 'none',
      args: [secret],
    });
    expect(found(textOf(await handle.fetchHistory()), secrets)).toEqual([secret]);
    await handle.terminate();

    let line;
    createLog('info', { write: (written) => (line = written) }).error({ err: new Error(secret) });
    expect(found(line, secrets)).toEqual([secret]);
  });
});
