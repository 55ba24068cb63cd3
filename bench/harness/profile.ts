import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Child } from './child.js';
import { figure, printTable } from './report.js';
import type { Trial } from './trial.js';

const FUNCTIONS = `SELECT funcname AS name, calls, self_time AS ms FROM pg_stat_user_functions ORDER BY 3 DESC LIMIT 10`;
const STATEMENTS = `SELECT left(regexp_replace(query, '[\\s|\`]+', ' ', 'g'), 110) AS name, calls, total_exec_time AS ms
  FROM pg_stat_statements ORDER BY 3 DESC LIMIT 16`;

/** With --profile, starts profiling the sender and Postgres, and returns the function that ends it. */
export async function startProfile({ lab, db, label }: Trial, sender: Child) {
  const folder = lab.options.profile;
  if (!folder) return undefined;
  await mkdir(folder, { recursive: true });
  await db.query(
    'CREATE EXTENSION IF NOT EXISTS pg_stat_statements; SELECT pg_stat_statements_reset(), pg_stat_reset()',
  );
  if (sender.isNode) await sender.ask('startProfile');

  return async (units: number) => {
    const file = resolve(folder, `${label.replace(/\W+/g, '-')}-${Date.now()}.cpuprofile`);
    const tables = [
      { title: 'statement, with those inside it', ...(await db.query(STATEMENTS)) },
      { title: 'function, by itself (Postgres counts these up to a second late)', ...(await db.query(FUNCTIONS)) },
    ];
    if (sender.isNode) await sender.ask('saveProfile', file);
    console.log(`\nProfile of ${label}: ${sender.isNode ? file : 'Postgres only'}`);
    for (const { title, rows } of tables) {
      printTable(
        rows.map(({ name, calls, ms }) => ({
          [title]: `\`${name}\``,
          calls,
          'µs a unit': figure((ms * 1000) / units),
        })),
      );
    }
  };
}
