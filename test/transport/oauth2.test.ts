import { expect, test } from '@jest/globals';
import { hang, receive, startSender } from './harness.js';

async function setUp({ expires_in = 3600, ...auth } = {}) {
  const sender = await startSender({ zone: { 'login.example.com': ['127.0.0.1'] } });
  const issue = (_, response) =>
    response.end(JSON.stringify({ access_token: `token-${tokenServer.requests.length}`, expires_in }));
  const tokenServer = await receive(issue);
  const receiver = await receive();
  const { origin = 'http://127.0.0.1', ...rest } = auth;
  const route = sender.route(receiver.url, {
    auth: {
      type: 'oauth2',
      token_url: `${origin}:${tokenServer.port}/token`,
      trusted: true,
      client_id: 'my app',
      client_secret: 's3:cr+t',
      ...rest,
    },
  });
  const bearers = () => receiver.requests.map(({ headers }) => headers.authorization);
  return { tokenServer, issue, receiver, bearers, attempt: (options) => sender.attempt(route, options) };
}

test('many attempts share one token, asked for as RFC 6749 says', async () => {
  const { tokenServer, bearers, attempt } = await setUp({ scope: 'hooks:write other', audience: 'api' });
  await Promise.all(Array.from({ length: 20 }, () => attempt()));
  await attempt();

  expect(bearers()).toEqual(Array(21).fill('Bearer token-1'));
  expect(tokenServer.requests).toMatchObject([
    {
      path: '/token',
      headers: {
        authorization: `Basic ${btoa('my+app:s3%3Acr%2Bt')}`,
        'content-type': 'application/x-www-form-urlencoded',
      },
      body: Buffer.from('grant_type=client_credentials&scope=hooks%3Awrite+other&audience=api'),
    },
  ]);
});

test('a token that has expired is replaced', async () => {
  const { bearers, attempt } = await setUp({ expires_in: '0.000001' });
  await attempt();
  await attempt();
  expect(bearers()).toEqual(['Bearer token-1', 'Bearer token-2']);
});

test('a revoked token is replaced once, within the attempts that met the 401', async () => {
  const { tokenServer, receiver, attempt } = await setUp();
  await attempt();
  receiver.respondWith(({ headers }) => (headers.authorization === 'Bearer token-1' ? 401 : 200));

  const answers = await Promise.all(Array.from({ length: 10 }, () => attempt()));

  expect(answers.map(({ status_code }) => status_code)).toEqual(Array(10).fill(200));
  expect(tokenServer.requests).toHaveLength(2);
});

test('a 401 to a new token fails the attempt, without echoing the token', async () => {
  const { receiver, bearers, attempt } = await setUp();
  receiver.respondWith(({ headers }, response) => response.writeHead(401).end(`Bad: ${headers.authorization}`));
  expect(await attempt()).toMatchObject({ status_code: 401, response_excerpt: 'Bad: Bearer [redacted]' });
  await attempt();
  expect(bearers()).toEqual(['Bearer token-1', 'Bearer token-2']);
});

test.each([
  ['refuses', (_, response) => response.writeHead(410).end('private words'), /answered HTTP 410/],
  ['redirects', (_, response) => response.writeHead(307, { location: '/other' }).end(), /answered HTTP 307/],
  ['sends a page', (_, response) => response.end('<p>private words'), /not JSON/],
  ['sends a line break', (_, response) => response.end('{"access_token":"a\\r\\nb: c"}'), /usable access_token/],
  ['hangs up', (_, response) => response.destroy(), /closed the connection/],
])('a token server that %s fails this attempt as auth, and not the next', async (_, respond, error) => {
  const { tokenServer, issue, receiver, attempt } = await setUp();
  tokenServer.respondWith(respond);
  const answer = await attempt();
  expect(answer).toEqual({ ok: false, error_code: 'auth', error: expect.stringMatching(error) });
  expect(answer.error).not.toContain('private words');
  expect(receiver.connections).toBe(0);

  tokenServer.respondWith(issue);
  expect(await attempt()).toMatchObject({ ok: true });
});

test("the attempt's deadline covers the token request", async () => {
  const { tokenServer, attempt } = await setUp();
  tokenServer.respondWith(hang);
  expect(await attempt({ timeoutMs: 200 })).toMatchObject({ error_code: 'auth', error: expect.stringMatching(/time/) });
});

test.each(['http://127.0.0.1', 'https://login.example.com'])(
  "a tenant's token URL at %s is refused, though the operator set the endpoint's URL",
  async (origin) => {
    const { tokenServer, receiver, attempt } = await setUp({ origin, trusted: false });
    expect(await attempt()).toMatchObject({ error_code: 'target_refused', error: expect.stringMatching(/OAuth2/) });
    expect([tokenServer.connections, receiver.connections]).toEqual([0, 0]);
  },
);
