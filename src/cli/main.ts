#!/usr/bin/env node
import { Command } from 'commander';
import { VERSION } from '../version.js';
import { addClientCommands } from './client-commands.js';
import { addServerCommands } from './server-commands.js';

const program = new Command('hookwright')
  .description('Self-hosted outbound webhooks on Temporal and Postgres.')
  .version(VERSION);
addServerCommands(program);
addClientCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  const { message, exitCode = 1 } = error as Error & { exitCode?: number };
  console.error(`hookwright: ${message}`);
  process.exitCode = exitCode;
}
