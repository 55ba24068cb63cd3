import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { Webhook } from 'standardwebhooks';
import { readMessages } from '../harness/http.js';
import { now, secretOf } from '../workload.js';
import { answerWith } from './probe.js';

const SLOW_MS = 200;
const VERIFY_EVERY = 250;
const ACCEPTED = Buffer.from('HTTP/1.1 204 No Content\r\n\r\n');
const REFUSED = Buffer.from('HTTP/1.1 500 Internal Server Error\r\ncontent-length: 0\r\n\r\n');

const newLedger = () => ({
  tally: {
    delivered: 0,
    untimed: 0,
    timed: 0,
    hung: 0,
    duplicates: 0,
    outOfOrder: 0,
    badSignatures: 0,
    badHexSignatures: 0,
  },
  accepted: new Set<number>(),
  refused: new Set<number>(),
  lastSerials: new Map<number, number>(),
  latencies: [] as number[],
});
let ledger = newLedger();

export type Tally = typeof ledger.tally;

function checkSignatures(head: string, body: Buffer, secret: string) {
  const lines = [...head.matchAll(/\n([^:]+): *([^\r]*)/g)];
  const headers = Object.fromEntries(lines.map(([, name = '', value = '']) => [name.toLowerCase(), value]));
  try {
    new Webhook(secret).verify(body, headers, { jsonParse: false });
  } catch {
    ledger.tally.badSignatures++;
  }
  const expected = createHmac('sha256', secret).update(`${headers['x-webhook-timestamp']}.`).update(body).digest('hex');
  if (headers['x-webhook-signature'] !== `sha256=${expected}`) ledger.tally.badHexSignatures++;
}

/** Parses the whole payload only if the sender has rewritten it. */
function stampOf(body: Buffer): { n: number; at: number } {
  const start = /^\{"n":(\d+),"at":([\d.]+)/.exec(body.toString('latin1', 0, 48));
  return start ? { n: Number(start[1]), at: Number(start[2]) } : JSON.parse(body.toString());
}

function receive(socket: Socket, head: string, body: Buffer) {
  const { tally, accepted, refused, lastSerials, latencies } = ledger;
  const [, behaviour, index] = /^POST \/(\w+)\/(\d+)/.exec(head) ?? [];
  const endpoint = Number(index);
  const { n: serial, at: publishedAt } = stampOf(body);
  const key = serial * 2 ** 20 + endpoint;

  if (behaviour === 'hang') return void tally.hung++;
  // A tenth of every endpoint's events, scattered: ten in a row would be an outage, and open its breaker.
  if (behaviour === 'flaky' && Math.imul(serial, 0x9e3779b1) >>> 0 < 2 ** 32 / 10 && !refused.has(key)) {
    refused.add(key);
    return void socket.write(REFUSED);
  }
  if (behaviour === 'slow') setTimeout(() => socket.write(ACCEPTED), SLOW_MS);
  else socket.write(ACCEPTED);

  if (accepted.has(key)) return void tally.duplicates++;
  accepted.add(key);
  if (publishedAt > 0) tally.timed = latencies.push(now() - publishedAt);
  else tally.untimed++;
  if (serial < (lastSerials.get(endpoint) ?? 0)) tally.outOfOrder++;
  lastSerials.set(endpoint, serial);
  if (tally.delivered++ % VERIFY_EVERY === 0) checkSignatures(head, body, secretOf(endpoint));
}

function serve(socket: Socket) {
  socket.setNoDelay().on('error', () => undefined);
  readMessages(socket, (head, body) => receive(socket, head, body));
}

async function listen(scheme: string, server: Server) {
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
  return `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const origins = {
  http: await listen('http', createServer(serve)),
  https: await listen('https', createTlsServer(JSON.parse(process.argv[2] ?? ''), serve)),
};

answerWith({
  origins: () => origins,
  tally: () => ledger.tally,
  reset: () => void (ledger = newLedger()),
  takeLatencies() {
    ledger.tally.timed = 0;
    return ledger.latencies.splice(0);
  },
});
