import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { startCli } from '../cli/process.js';
import { makeCertificates } from '../support/certificates.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/wait.js';
import { expectProblem, useStack } from './harness.js';

const certificates = makeCertificates(['hooks.example.com']);
const stack = useStack({ roles: ['api'] });
const folder = await mkdtemp(join(tmpdir(), 'hookwright-ca-'));
const proxy = await startProxy();

beforeAll(async () => {
  await writeFile(join(folder, 'ca.pem'), certificates.ca);
  stack.dns.set('hooks.example.com', ['127.0.0.1']);
});
afterAll(() => Promise.all([proxy.close(), rm(folder, { recursive: true })]));

/** Node reads NODE_EXTRA_CA_CERTS only as it starts, so the worker is a process of its own. */
async function withWorker(settings: Record<string, string>, work: () => Promise<void>) {
  const env = { ...stack.env, NODE_EXTRA_CA_CERTS: join(folder, 'ca.pem'), ...settings };
  const worker = startCli(['serve', '--role', 'worker'], { env });
  try {
    await until(() => worker.stdout.includes('"started"') || expect(worker.stderr).toBe(''));
    await work();
  } finally {
    await worker.interrupt();
  }
}

async function receiveSecurely(respond?, tls = {}) {
  const receiver = await stack.receive(respond, { tls: { ...certificates.valid, ...tls } });
  return Object.assign(receiver, { url: `https://hooks.example.com:${receiver.port}/in` });
}

const deliver = async (endpoint, fields?) => stack.delivery((await stack.publish(endpoint, fields)).deliveries[0].id);

test('over HTTPS, standardwebhooks accepts what is sent, and OAuth2 and a client certificate are presented', () =>
  withWorker({}, async () => {
    const receiver = await receiveSecurely();
    const endpoint = await stack.register(receiver.url);
    await deliver(endpoint, { payload: { name: 'Zoë 😀' } });
    const [{ body, headers }] = receiver.requests;
    expect(new Webhook(endpoint.secret).verify(body, headers)).toEqual({ name: 'Zoë 😀' });
    expect(() => new Webhook(endpoint.secret).verify(`${body} `, headers)).toThrow(/signature/);

    const tokens = await receiveSecurely((_, response) => response.end('{"access_token":"granted"}'));
    const guarded = await receiveSecurely(undefined, { ca: certificates.ca, requestCert: true });
    const auth = { type: 'oauth2', token_url: tokens.url, client_id: 'app', client_secret: 'hidden' };
    const customer = await stack.register(guarded.url, { auth, max_retries: 1 });
    expect(await deliver(customer)).toMatchObject({ status: 'failed' });

    const shown = (await stack.patch(customer, { client_certificate: certificates.client })).body;
    expect(shown).toMatchObject({ auth: { client_secret: '********' }, client_certificate: { key: '********' } });
    await stack.patch(customer, { auth: shown.auth, client_certificate: shown.client_certificate });
    expect(await deliver(customer)).toMatchObject({ status: 'delivered' });
    expect(tokens.requests.at(-1).headers.authorization).toBe(`Basic ${btoa('app:hidden')}`);
    expect(guarded.requests).toMatchObject([{ headers: { authorization: 'Bearer granted' } }]);
  }));

test('with an egress proxy, the tunnel goes to the vetted address and the policy still holds', () =>
  withWorker({ HOOKWRIGHT_PROXY_URL: proxy.url }, async () => {
    const receiver = await receiveSecurely();
    const endpoint = await stack.register(receiver.url, { max_retries: 1 });
    expect(await deliver(endpoint)).toMatchObject({ status: 'delivered' });

    stack.dns.set('hooks.example.com', ['127.0.0.2']);
    const refused = await deliver(endpoint);
    stack.dns.set('hooks.example.com', ['127.0.0.1']);
    expect(await stack.list(`/deliveries/${refused.id}/attempts`)).toMatchObject([{ error_code: 'target_refused' }]);
    expect(proxy.tunnels).toMatchObject([{ authority: `127.0.0.1:${receiver.port}` }]);
  }));

test("a client certificate with another's key is refused", async () => {
  const endpoint = await stack.register('https://hooks.example.com/');
  const client_certificate = { cert: certificates.client.cert, key: certificates.valid.key };
  expectProblem(await stack.patch(endpoint, { client_certificate }), 422, 'client_certificate', /key/);
});
