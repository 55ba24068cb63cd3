import type { Command } from 'commander';
import { existsSync, readFileSync } from 'node:fs';
import { createClient, type Client } from '../client/index.js';
import { Failure, messageOf } from './failure.js';
import { printJson, printRecord, say } from './terminal.js';

export const DEFAULT_URL = 'http://127.0.0.1:8080';
const DEV_KEY_FILE = '.hookwright/api-key';

interface GlobalOptions {
  url: string;
  apiKey?: string;
  json?: true;
}

export interface Session {
  /** Made on first use, as some commands need no key. */
  readonly client: Client;
  readonly json: boolean;
  /** Prints a command's result: as JSON for scripts; for people, as the given sentence or else field by field. */
  show: (result: object, sentence?: string) => void;
}

/** Makes a commander action, which gets a session before its arguments and can only fail with a `Failure`. */
export function action<Args extends unknown[]>(perform: (session: Session, ...args: Args) => Promise<void>) {
  return async function (this: Command, ...args: Args): Promise<void> {
    process.stdout.on('error', stopWhenUnread);
    try {
      await perform(openSession(this.optsWithGlobals<GlobalOptions>()), ...args);
    } catch (error) {
      throw error instanceof Failure ? error : new Failure([messageOf(error)], error);
    }
  };
}

/** `head` has read enough. A command that cleans up on SIGTERM gets to; any other exits as on SIGPIPE. */
function stopWhenUnread(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error;
  if (!process.emit('SIGTERM')) process.exit(141);
}

function openSession(options: GlobalOptions): Session {
  const url = options.url.trim() || DEFAULT_URL;
  let client: Client | undefined;
  return {
    get client() {
      return (client ??= createClient({ url, apiKey: options.apiKey || devKeyFor(url) }));
    },
    json: options.json ?? false,
    show(result, sentence) {
      if (options.json) printJson(result);
      else if (sentence === undefined) printRecord(result);
      else say(sentence);
    },
  };
}

/** The key of `dev` never leaves this machine. */
function devKeyFor(url: string): string {
  const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(URL.parse(url)?.hostname ?? '');
  if (loopback && existsSync(DEV_KEY_FILE)) return readFileSync(DEV_KEY_FILE, 'utf8');
  throw new Error('There is no API key. Set HOOKWRIGHT_API_KEY, or pass --api-key.');
}
