import { inRoot } from './commands.js';
import { setUp } from './set-up.js';

await setUp({ temporal: !process.env.TEMPORAL_ADDRESS });

// The command runs in this very process, so that signals and the exit code need no passing on.
process.argv.splice(1, 1, inRoot('dist', 'cli', 'main.js'), 'dev');
await import('../dist/cli/main.js');
