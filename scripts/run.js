import { fail, handOver } from './commands.js';
import { setUp } from './set-up.js';

const fileAndArguments = process.argv.slice(2);
if (fileAndArguments.length === 0) fail('Name a TypeScript file: node scripts/run.js FILE [ARGUMENT]...');

const { ensurePostgres } = await setUp();
await ensurePostgres();
await handOver(['--import=tsx', ...fileAndArguments]);
