import { Option, type Command } from 'commander';
import { readJsonArgument } from './arguments.js';
import { action, type Session } from './session.js';
import { counted } from './terminal.js';

interface SendOptions {
  tenant?: string;
  idempotencyKey?: string;
  orderingKey?: string;
  endpointId?: string;
  file?: string;
  name?: string;
}

export function addSendCommand(program: Command): void {
  program
    .command('send')
    .description('publish an event, or a file of them')
    .argument('[event-type]', 'such as order.created')
    .argument('[payload]', 'JSON, @FILE, or - for standard input; receivers get its exact bytes')
    .option('--tenant <tenant>', "the event's tenant; with --file, for lines that name none")
    .option('--idempotency-key <key>', 'sending the same key again sends nothing')
    .option('--ordering-key <key>', 'ordered endpoints get the events of one key in turn')
    .addOption(new Option('--endpoint-id <id>', 'send to this endpoint alone').conflicts('tenant'))
    .addOption(
      new Option('--file <file>', 'JSON Lines, one event a line; a rerun sends nothing twice').conflicts([
        'idempotencyKey',
        'orderingKey',
        'endpointId',
      ]),
    )
    .option('--name <name>', "what identifies a rerun of --file; the file's own name by default")
    .action(action(send));
}

async function send(session: Session, type: string | undefined, payload: string | undefined, options: SendOptions) {
  const { file, name, tenant } = options;
  if (file !== undefined && type === undefined) {
    return (await import('./send-file.js')).sendFile(session, file, { name, tenant });
  }
  if (file !== undefined || name !== undefined || type === undefined || payload === undefined) {
    throw new Error(`Give either an event, as in: send order.created '{"id": 1}', or a file: send --file events.jsonl`);
  }
  const event = {
    event_type: type,
    payload_json: (await readJsonArgument('The payload', payload)).text,
    idempotency_key: options.idempotencyKey,
    ordering_key: options.orderingKey,
  };
  const answer = await (options.endpointId === undefined
    ? session.client.events.publish({ ...event, tenant })
    : session.client.endpoints.dispatch(options.endpointId, event));
  if ('message' in answer) throw new Error(answer.message);
  session.show(answer, `Accepted ${answer.id} for ${counted(answer.deliveries.length, 'endpoint')}.`);
}
