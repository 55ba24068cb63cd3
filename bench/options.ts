import { Argument, Command, InvalidArgumentError } from 'commander';

export const CONTENDERS = ['batch', 'workflow', 'queue', 'textbook', 'empty-workflow', 'no-storage'] as const;
export type ContenderName = (typeof CONTENDERS)[number];

export interface QueueTuning {
  concurrency: number;
  pool: number;
  localQueue: number;
  batchDelayMs: number;
}

export interface Options {
  sections: string[];
  rounds?: number;
  only: readonly ContenderName[];
  /** In lower case. */
  case: string;
  scale: number;
  profile?: string;
  temporalOnDisk?: boolean;
  queue: QueueTuning;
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

export function readOptions(sections: string[]): Options {
  const command = new Command('npm run bench --')
    .description('Prints Markdown tables to stdout, and each trial to stderr as it ends.')
    .addArgument(new Argument('[sections...]', 'all by default').choices(sections))
    .option('--rounds <count>', 'trials of each contender (default: 3, or 1 in the long sections)', numberFrom(1))
    .option('--only <contenders>', 'a list with commas', contenderList, [...CONTENDERS])
    .option('--case <text>', 'run only the cases whose name holds this, such as https')
    .option('--scale <factor>', 'multiplies every size', numberFrom(0.001), 1)
    .option('--profile', "write a .cpuprofile of each sender's main thread, and print where Postgres spent its time")
    .option('--profile-dir <folder>', 'where profiles go', '.hookwright/profiles')
    .option('--temporal-on-disk', "keep Temporal's data in a file, instead of in memory")
    .option('--queue-concurrency <jobs>', "graphile-worker's concurrency", numberFrom(1), 300)
    .option('--queue-pool <connections>', "the size of queue's Postgres pools", numberFrom(1), 16)
    .option('--queue-local <jobs>', "the size of graphile-worker's local queue; -1 for none", numberFrom(-1), 2000)
    .option('--queue-batch-delay <ms>', 'how long graphile-worker gathers completions', numberFrom(0), 20)
    .parse();
  const given = command.opts();
  return {
    sections: command.args.length > 0 ? command.args : sections,
    rounds: given.rounds,
    only: given.only,
    case: given.case?.toLowerCase() ?? '',
    scale: given.scale,
    profile: given.profile && given.profileDir,
    temporalOnDisk: given.temporalOnDisk,
    queue: {
      concurrency: given.queueConcurrency,
      pool: given.queuePool,
      localQueue: given.queueLocal,
      batchDelayMs: given.queueBatchDelay,
    },
  };
}
