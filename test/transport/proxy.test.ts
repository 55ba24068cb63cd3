import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { makeCertificates } from '../support/certificates.js';
import { startProxy } from '../support/proxy.js';
import { closeAfterTest, hang, receive, startSender } from './harness.js';

const { ca, valid } = makeCertificates(['app.example.com', '127.0.0.1']);

async function setUp({ decide, tls, addresses = ['127.0.0.1'] } = {}) {
  const proxy = closeAfterTest(await startProxy(decide, { tls }));
  const sender = await startSender({
    ca,
    allow: ['app.example.com'],
    zone: { 'app.example.com': addresses, 'other.example.com': ['127.0.0.1'] },
    proxyUrl: proxy.url.replace('//', '//egress:p%40ss@'),
  });
  const receiver = await receive(undefined, { tls: valid });
  return { ...sender, proxy, receiver, url: `https://app.example.com:${receiver.port}` };
}

test.each([
  ['http', undefined],
  ['https', valid],
])('an %s proxy is asked for the vetted address, and its tunnel is kept', async (_, tls) => {
  const { attempt, proxy, receiver, url } = await setUp({ tls });
  expect([await attempt(url), await attempt(url)]).toMatchObject([{ ok: true }, { ok: true }]);
  expect(proxy.tunnels).toMatchObject([
    { authority: `127.0.0.1:${receiver.port}`, headers: { 'proxy-authorization': `Basic ${btoa('egress:p@ss')}` } },
  ]);
  expect(receiver.requests[0].headers.host).toBe(`app.example.com:${receiver.port}`);
  expect(receiver.requests[0].headers).not.toHaveProperty('proxy-authorization');
});

test('plain http and token requests are tunnelled too', async () => {
  const { attempt, route, proxy } = await setUp();
  const tokenServer = await receive((_, response) => response.end('{"access_token":"t"}'));
  const receiver = await receive();
  const token_url = `http://app.example.com:${tokenServer.port}`;
  const auth = { type: 'oauth2', token_url, trusted: true, client_id: 'a', client_secret: 'b' };

  expect(await attempt(route(`http://app.example.com:${receiver.port}`, { auth }))).toMatchObject({ ok: true });
  expect(proxy.tunnels.map(({ authority }) => authority)).toEqual(
    [tokenServer, receiver].map(({ port }) => `127.0.0.1:${port}`),
  );
});

test('a refused target never reaches the proxy', async () => {
  const { attempt, proxy, receiver } = await setUp();
  expect(await attempt(`https://other.example.com:${receiver.port}`)).toMatchObject({ error_code: 'target_refused' });
  expect(proxy.tunnels).toEqual([]);
});

test('a proxy that refuses, or is down, fails the attempt and is not bypassed', async () => {
  const { attempt, proxy, receiver, url } = await setUp({ decide: () => 407 });
  expect(await attempt(url)).toEqual({
    ok: false,
    error_code: 'proxy',
    error: 'The egress proxy refused the connection with HTTP 407.',
  });
  await proxy.close();
  expect((await attempt(url)).error).toBe('The egress proxy could not be reached (ECONNREFUSED).');
  expect(receiver.connections).toBe(0);
});

test('a proxy URL of another kind is refused at the start, without repeating its password', async () => {
  await expect(startSender({ proxyUrl: 'socks5://user:secret@proxy' })).rejects.toThrow(/^(?!.*secret).*http or https/);
});

// Loopback connects at once, so the proxy stands in for a slow network.
test.each([
  ['a connect that takes 400 ms succeeds, though another address was tried meanwhile', ['127.0.0.1', '::1']],
  ['an address that never connects gives way to the next', ['127.0.0.2', '127.0.0.1']],
])('%s', async (_, addresses) => {
  const decide = ({ authority }) => (authority.startsWith('127.0.0.1:') ? delay(400, 200) : hang());
  const { attempt, proxy, url } = await setUp({ decide, addresses });
  expect(await attempt(url)).toMatchObject({ ok: true });
  expect(proxy.tunnels).toHaveLength(2);
});

test('the deadline ends a connect that hangs', async () => {
  const { attempt, url } = await setUp({ decide: hang });
  expect(await attempt(url, { timeoutMs: 300 })).toMatchObject({ error_code: 'timeout' });
});
