import { randomInt } from 'node:crypto';
import Table from 'cli-table3';
import { Command, InvalidArgumentError, Option } from 'commander';
import { judge, repeatedAttempts } from './ledger.js';
import { runChaos } from './run.js';
import { LANES, type Lane } from './servers.js';

const SIZES = { full: { rounds: 5, deliveries: 5000 }, short: { rounds: 1, deliveries: 500 } };
const EXAMPLES_SHOWN = 5;

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = new Command('npm run chaos --')
  .description('Delivers through crashes of every process, and judges the result at the receiver.')
  .option('--seed <number>', 'fixes the events and the faults, though not their timing', wholeNumber)
  .addOption(new Option('--lane <lane>', 'only this one (default: each in turn)').choices(LANES))
  .option('--short', 'each kind of fault once')
  .option('--no-faults', 'only deliver; nothing may then repeat')
  .option('--plant-loss', 'lose an event on purpose, which must fail the run')
  .parse()
  .opts<{ seed?: number; lane?: Lane; short?: boolean; faults: boolean; plantLoss?: boolean }>();

const { seed = randomInt(1_000_000), plantLoss = false } = options;
const { rounds, deliveries } = SIZES[options.short ? 'short' : 'full'];
const plan = { seed, plantLoss, deliveries, rounds: options.faults ? rounds : 0 };
const lanes = options.lane ? [options.lane] : LANES;
const columns: Record<string, number | undefined>[] = [];
const violations: string[] = [];
console.log(`Seed ${seed}`);

for (const lane of lanes) {
  const from = performance.now();
  const seconds = () => Math.round((performance.now() - from) / 1000);
  const { ledger, faults, own, shared } = await runChaos(lane, plan, (news) =>
    console.log(`${lane}, ${seconds()} s: ${news}`),
  );
  const findings = Object.entries(judge(ledger));
  columns.push({
    seconds: seconds(),
    faults,
    deliveries: ledger.expected.length,
    requests: ledger.arrivals.length,
    'attempts in their own workflow': own,
    'attempts in a shared one': shared,
    'in flight when a worker was lost': ledger.interrupted.length,
    repeats: repeatedAttempts(ledger).length,
    ...Object.fromEntries(findings.map(([check, found]) => [check, found.length])),
  });
  if (lane === 'auto' && (own === 0 || shared === 0)) violations.push('auto: only one kind of workflow was tried');
  for (const [check, found] of findings) {
    violations.push(...found.slice(0, EXAMPLES_SHOWN).map((example) => `${lane}, ${check}: ${example}`));
  }
}

const table = new Table({ head: ['', ...lanes], style: { head: [], border: [], compact: true } });
table.push(...Object.keys(columns[0]).map((row) => [row, ...columns.map((column) => column[row])]));
console.log(table.toString());
console.log(violations.length > 0 ? `FAILED, with seed ${seed}:\n${violations.join('\n')}` : 'Every promise was kept.');
process.exitCode = violations.length > 0 ? 1 : 0;
