import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';

export const PEERS = ['svix', 'outpost'] as const;
const CONTENDERS = ['hookwright', 'batch', 'workflow', 'queue', ...PEERS] as const;
export type PeerName = (typeof PEERS)[number];
export type ContenderName = (typeof CONTENDERS)[number];

export interface Options {
  sections: string[];
  rounds?: number;
  only?: ContenderName[];
  /** In lower case. */
  case: string;
  scale: number;
  profile?: string;
  binaries: Partial<Record<PeerName, string>>;
}

const numberFrom = (least: number) => (text: string) => {
  if (!(Number(text) >= least)) throw new InvalidArgumentError(`It must be a number, ${least} or more.`);
  return Number(text);
};

function contenderList(text: string) {
  const names = text.toLowerCase().split(',') as ContenderName[];
  if (names.every((name) => CONTENDERS.includes(name))) return names;
  throw new InvalidArgumentError(`Choose from ${CONTENDERS.join(', ')}.`);
}

function existingFile(text: string) {
  // npm runs scripts in the project's root, wherever it was called.
  const file = resolve(process.env.INIT_CWD ?? '', text);
  if (!existsSync(file)) throw new InvalidArgumentError('There is no such file.');
  return file;
}

export function readOptions(sections: string[]): Options {
  const command = new Command('npm run bench --')
    .description('Prints Markdown tables to stdout, and each trial to stderr as it ends.')
    .addArgument(new Argument('[sections...]', 'all by default').choices(sections))
    .option('--svix <path>', 'race this svix-server too; needs Redis installed', existingFile)
    .option(
      '--outpost <path>',
      'race this outpost too, with outpost-server beside it; needs Redis and RabbitMQ installed. It listens on every interface',
      existingFile,
    )
    .option('--rounds <count>', 'trials of each contender (default: 3 in drain and lists, otherwise 1)', numberFrom(1))
    .option('--only <contenders>', `a list with commas, from ${CONTENDERS.join(', ')}`, contenderList)
    .option('--case <text>', 'run only the cases whose name holds this, such as flood')
    .option('--scale <factor>', 'multiplies every size and duration', numberFrom(0.001), 1)
    .option(
      '--profile',
      "write a .cpuprofile of each Node sender's main thread, and print where Postgres spent its time",
    )
    .option('--profile-dir <folder>', 'where profiles go', '.hookwright/profiles')
    .parse();
  const given = command.opts();
  for (const peer of PEERS) {
    if (given.only?.includes(peer) && !given[peer]) command.error(`To run ${peer}, give its binary with --${peer}.`);
  }
  return {
    sections: command.args.length > 0 ? command.args : sections,
    rounds: given.rounds,
    only: given.only,
    case: given.case?.toLowerCase() ?? '',
    scale: given.scale,
    profile: given.profile && given.profileDir,
    binaries: { svix: given.svix, outpost: given.outpost },
  };
}
