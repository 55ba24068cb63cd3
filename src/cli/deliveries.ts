import type { Command } from 'commander';
import { lowerCase } from './arguments.js';
import { addListCommand, withPeriod } from './listing.js';
import { action, type Session } from './session.js';
import { tail } from './tail.js';
import { printJson, printRecord, printTable, say } from './terminal.js';

const withFilters = (command: Command) =>
  command
    .option('--endpoint-id <id>', 'only those to this endpoint')
    .option('--event-id <id>', 'only those of this event')
    .option('--event-type <type>', 'only those of this type')
    .option('--status <status>', 'pending, delivered or failed', lowerCase);

export function addDeliveryCommands(program: Command): void {
  const group = program.command('deliveries').description('see whether webhooks arrived, and send them again');

  const list = addListCommand(group, '/deliveries', [
    'id',
    'created_at',
    'endpoint_id',
    'event_type',
    'status',
    'attempt_count',
    'last_error',
  ]);
  withPeriod(withFilters(list));
  group.command('get <id>').description('show a delivery and its attempts').action(action(get));
  withFilters(group.command('tail'))
    .description('print deliveries as they appear and change, until Ctrl-C')
    .option('--tenant <tenant>', 'only those of this tenant')
    .action(action(tail));
  group.command('replay <id>').description('send its event again, as a new delivery').action(action(replay));
  group.command('retry-now <id>').description("make a pending delivery's next attempt now").action(action(retryNow));
  group.command('cancel <id>').description('give up a pending delivery').action(action(cancel));
}

async function get({ client, json }: Session, id: string) {
  const [delivery, attempts] = await Promise.all([client.deliveries.get(id), client.deliveries.attempts(id)]);
  if (json) printJson({ ...delivery, attempts });
  else printRecord(delivery);
  if (json || attempts.length === 0) return;
  say('');
  printTable(attempts, [
    'number',
    'started_at',
    'duration_ms',
    'status_code',
    'workflow_id',
    'run_id',
    'error',
    'response_excerpt',
  ]);
}

async function replay({ client, show }: Session, id: string) {
  const delivery = await client.deliveries.replay(id);
  show(delivery, `Replaying as ${delivery.id}.`);
}

async function retryNow({ client, show }: Session, id: string) {
  show(await client.deliveries.retryNow(id), `${id} is due now.`);
}

async function cancel({ client, show }: Session, id: string) {
  show(await client.deliveries.cancel(id), `Cancelled ${id}.`);
}
