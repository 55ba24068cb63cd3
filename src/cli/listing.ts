import type { Command } from 'commander';
import type { ApiKey, Delivery, Endpoint, Event, Page } from '../client/index.js';
import { wholeNumber } from './arguments.js';
import { action } from './session.js';
import { printJsonText, printTable, remark } from './terminal.js';

type ListOptions = Record<string, string | number | undefined> & { all?: true; limit?: number; cursor?: string };

interface Items {
  '/endpoints': Endpoint;
  '/events': Event;
  '/deliveries': Delivery;
  '/api-keys': ApiKey;
}

const LARGEST_PAGE = 500;

/** Adds `list` to a group. Each further option of the command is a filter: `--event-type` is sent as `event_type`. */
export function addListCommand<Path extends keyof Items>(
  group: Command,
  path: Path,
  columns: (keyof Items[Path] & string)[],
): Command {
  const list = action(async ({ client, json }, { all, ...options }: ListOptions) => {
    const filters = Object.fromEntries(Object.entries(options).map(([name, value]) => [snakeCase(name), value]));
    const limit = options.limit ?? (all && LARGEST_PAGE);
    let { cursor } = options;
    do {
      // The answer's own text is printed, because parsing would round the large numbers in a payload.
      const text = await client.request('GET', path, { query: { ...filters, limit, cursor } });
      const page = JSON.parse(text) as Page<Items[Path]>;
      if (json) printJsonText(text);
      else if (page.data.length > 0) printTable(page.data, columns);
      else remark(`No ${group.name()} found.`);
      cursor = page.next_cursor ?? undefined;
    } while (all && cursor !== undefined);
    if (cursor !== undefined && !json) remark(`There are more. Add --all, or --cursor ${cursor}`);
  });

  return group
    .command('list')
    .description(`list ${group.name()}, newest first`)
    .option('--limit <count>', `the size of a page: 50 by default, at most ${LARGEST_PAGE}`, wholeNumber)
    .option('--cursor <cursor>', 'go on after an earlier page')
    .option('--all', 'print every page')
    .option('--tenant <tenant>', 'only those of this tenant')
    .action(list);
}

export const withPeriod = (command: Command) =>
  command
    .option('--since <time>', 'from this date or time, such as 2027-01-31 or 2027-01-31T09:30:00Z')
    .option('--until <time>', 'up to this date or time');

const snakeCase = (name: string) => name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
