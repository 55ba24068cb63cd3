import type { Command } from 'commander';
import { jsonWithPayload } from '../schemas/with-payload.js';
import { addListCommand, withPeriod } from './listing.js';
import { action, type Session } from './session.js';
import { printableJson, printJsonText, printRecord } from './terminal.js';

export function addEventCommands(program: Command): void {
  const group = program.command('events').description('look up what was published');

  withPeriod(addListCommand(group, '/events', ['id', 'created_at', 'tenant', 'event_type', 'ordering_key']))
    .option('--event-type <type>', 'only those of this type')
    .option('--idempotency-key <key>', 'only the one with this key');
  group.command('get <id>').description('show an event').action(action(get));
  group.command('payload <id>').description('write its payload, byte for byte').action(action(payload));
  group.command('delete <id>').description('erase it, with its deliveries').action(action(erase));
}

async function get({ client, json }: Session, id: string) {
  const [{ payload: _parsed, ...event }, text] = await Promise.all([client.events.get(id), client.events.payload(id)]);
  if (json) printJsonText(jsonWithPayload(event, text));
  else printRecord({ ...event, payload: printableJson(text) });
}

async function payload({ client }: Session, id: string) {
  const text = await client.events.payload(id);
  if (process.stdout.isTTY) printJsonText(text);
  else process.stdout.write(text);
}

async function erase({ client, show }: Session, id: string) {
  await client.events.delete(id);
  show({ id }, `Erased ${id}.`);
}
