import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { createVerifier, verify as verifyOnce } from 'hookwright/receiver';
import { generateSecret } from '../../src/signing/index.js';
import { figure, median, printTable, ratioBeside } from '../harness/report.js';

const SIZES = [1024, 20 * 1024];
const ROUNDS = 7;
const ROUND_MS = 60;

/** Both libraries check the same headers, clock and signature over the same bytes. */
function workloads(bytes: number) {
  const secret = generateSecret();
  const library = new Webhook(secret);
  const verifier = createVerifier({ secrets: secret });
  const body = jsonOfSize(bytes);
  const sent = new Date();
  const headers = {
    'webhook-id': 'evt_bench',
    'webhook-timestamp': String(Math.floor(sent.getTime() / 1000)),
    'webhook-signature': library.sign('evt_bench', sent, body),
  };
  assert.deepEqual(verifier({ headers, body }).parse(), library.verify(body, headers));
  return [
    {
      work: 'verify',
      ours: () => verifier({ headers, body }),
      theirs: () => library.verify(body, headers, { jsonParse: false }),
    },
    {
      work: 'verify and parse',
      ours: () => verifier({ headers, body }).parse(),
      theirs: () => library.verify(body, headers),
    },
    {
      work: 'set up and verify',
      ours: () => verifyOnce({ secrets: secret, headers, body }),
      theirs: () => new Webhook(secret).verify(body, headers, { jsonParse: false }),
    },
  ];
}

function jsonOfSize(bytes: number): Buffer {
  const items = Array.from({ length: bytes / 64 }, (_, n) => ({ id: n, sku: `sku_${n}`, amount: 1999, paid: true }));
  const padding = bytes - JSON.stringify({ items, note: '' }).length;
  return Buffer.from(JSON.stringify({ items, note: 'x'.repeat(padding) }));
}

function perSecond(call: () => unknown): number {
  const start = performance.now();
  let calls = 0;
  for (; performance.now() - start < ROUND_MS; calls += 20) for (let i = 0; i < 20; i++) call();
  return (calls * 1000) / (performance.now() - start);
}

export async function verify() {
  console.log('\nCalls a second of `hookwright/receiver` and of `standardwebhooks`, doing the same work.');
  const rows = [];
  for (const bytes of SIZES) {
    for (const { work, ours, theirs } of workloads(bytes)) {
      const round = () => ({ ours: perSecond(ours), theirs: perSecond(theirs) });
      round(); // Warms up the compiler.
      const rounds = Array.from({ length: ROUNDS }, round);
      const hookwright = median(rounds.map((rates) => rates.ours));
      const standardwebhooks = median(rounds.map((rates) => rates.theirs));
      rows.push({
        work,
        bytes: figure(bytes),
        hookwright: figure(hookwright),
        standardwebhooks: figure(standardwebhooks),
        ratio: ratioBeside(hookwright / standardwebhooks, '', { least: 2 }),
      });
      await setImmediate();
    }
  }
  printTable(rows);
}
