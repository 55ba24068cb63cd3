import { Option, type Command } from 'commander';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import type { HandlerOptions, Scheme, Webhook } from '../receiver/index.js';
import { LIMITS } from '../schemas/limits.js';
import { commaList, lowerCase, wholeNumber } from './arguments.js';
import { action, type Session } from './session.js';
import { printJson, printJsonText, remark, say } from './terminal.js';

interface ListenOptions {
  host: string;
  port: number;
  secret?: string;
  scheme?: Scheme;
  eventType?: string[];
  tenant?: string;
}

export function addListenCommand(program: Command): void {
  const secret = new Option('--secret <secret>', "an endpoint's secret; without it, one is registered until Ctrl-C");
  program
    .command('listen')
    .description('receive webhooks here, verify them and print them')
    .option('--host <host>', 'where to listen', 'localhost')
    .option('--port <port>', 'or 0 for any free one', wholeNumber, 9000)
    .addOption(secret.conflicts(['eventType', 'tenant']))
    .option('--scheme <scheme>', 'with --secret, the signature to verify: standard by default', lowerCase)
    .option('--event-type <types>', 'what the registered endpoint gets: everything by default', commaList)
    .option('--tenant <tenant>', "the registered endpoint's tenant")
    .action(action(listen));
}

async function listen(session: Session, { host, port, secret, scheme, eventType = ['*'], tenant }: ListenOptions) {
  if (scheme && secret === undefined) throw new Error('--scheme needs --secret, of an endpoint that signs that way.');
  const { nodeHandler } = await import('../receiver/index.js');
  // The listeners stay, so that the second Ctrl-C that npm passes on cannot leave the endpoint behind.
  const stopped = new Promise((resolve) => ['SIGINT', 'SIGTERM', 'SIGHUP'].map((name) => process.on(name, resolve)));
  const server = createServer().listen(port, host);
  await once(server, 'listening').catch((cause: unknown) => {
    throw new Error(`Cannot listen there (${(cause as Error).message}). Choose another --port or --host.`, { cause });
  });
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;

  let registered: { id: string; secret: string } | undefined;
  try {
    if (secret === undefined) {
      const endpoint = { url, tenant, event_types: eventType, description: 'hookwright listen' };
      registered = await session.client.endpoints.create(endpoint);
      remark(`Registered ${registered.id} for ${eventType.join(', ')}. It is deleted when this command stops.`);
    }
    const secrets = secret ?? registered?.secret;
    const handler = nodeHandler({
      secrets,
      scheme,
      baseUrl: url,
      maxBodyBytes: LIMITS.batchBytes,
      ...printers(session),
    });
    server.on('request', (request, response) => void handler(request, response));
    remark(`Listening on ${url}. Stop with Ctrl-C.`);
    await stopped;
  } finally {
    server.close().closeAllConnections();
    if (registered) await session.client.endpoints.delete(registered.id);
  }
}

function printers({ json }: Session): Pick<HandlerOptions, 'onEvent' | 'onRefusal'> {
  return {
    onEvent({ id, headers, body }: Webhook) {
      const { 'x-webhook-event': type, 'x-webhook-attempt': attempt } = headers as Record<string, string | undefined>;
      const text = new TextDecoder().decode(body);
      // The body is a string here, which alone can carry its exact bytes on one line.
      if (json) printJson({ verified: true, id, event_type: type, attempt: Number(attempt), body: text });
      else {
        say(`${new Date().toISOString()}  verified  ${id}  ${type ?? '-'}  attempt ${attempt ?? '-'}`);
        printJsonText(text);
      }
    },
    onRefusal({ reason, message }) {
      if (json) printJson({ verified: false, reason, message });
      else say(`${new Date().toISOString()}  REFUSED   ${reason}: ${message}`);
    },
  };
}
