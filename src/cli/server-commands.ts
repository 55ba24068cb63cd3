import { Option, type Command } from 'commander';
import type { DevOptions } from '../dev/dev.js';
import type { ServiceRole } from '../service.js';
import { counted } from './terminal.js';

/** Resolves at the first SIGINT or SIGTERM. Later ones are ignored, since npm passes Ctrl-C on a second time. */
const stopSignal = () =>
  new Promise<void>((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => resolve());
  });

/** Temporal's native threads outlive a worker that had to be given up on. */
const exit = () => process.exit();

async function settingsFromEnvironment() {
  const { readSettings, required } = await import('../settings.js');
  const settings = readSettings(process.env);
  return { settings, required, databaseUrl: required(settings, 'DATABASE_URL') };
}

/** Each action loads its own modules, so that the client commands start quickly. */
export function addServerCommands(program: Command) {
  program
    .command('dev')
    .description('run everything, with an embedded Postgres and a Temporal development server')
    .option('--data-dir <folder>', 'where data is kept', '.hookwright')
    .option('--port <number>', 'the port of the API and console (default: PORT, or 8080)')
    .option(
      '--allow-target <target>',
      'a private host, address or CIDR that endpoints may use; repeatable',
      (target: string, others?: string[]) => [...(others ?? []), target],
    )
    .option('--no-demo', 'skip the demo delivery')
    .action(async (options: DevOptions) => {
      const stopped = stopSignal();
      const { runDev } = await import('../dev/dev.js');
      await runDev(options, process.env, stopped);
      exit();
    });

  program
    .command('serve')
    .description('run the API and a worker, for production')
    .addOption(new Option('--role <role>', 'run only one of them').choices(['api', 'worker']))
    .option('--no-migrate', 'refuse to start on an old schema, instead of migrating it')
    .action(async ({ role, migrate }: { role?: ServiceRole; migrate: boolean }) => {
      const stopped = stopSignal();
      const { settings } = await settingsFromEnvironment();
      const log = (await import('../log.js')).createLog(settings.HOOKWRIGHT_LOG_LEVEL);
      if (role !== 'api') (await import('../temporal.js')).installTemporalRuntime(log);
      const { startService } = await import('../service.js');
      const service = await startService(settings, { roles: role && [role], migrate, log });
      const superseded = await Promise.race([stopped, service.superseded]);
      await service.stop();
      if (superseded) {
        log.error(superseded);
        process.exitCode = 1;
      }
      exit();
    });

  program
    .command('migrate')
    .description('bring the database up to date, and exit')
    .action(async () => {
      const { databaseUrl } = await settingsFromEnvironment();
      const applied = await (await import('../store/migrations.js')).migrate(databaseUrl, { onWait: console.error });
      console.log(applied > 0 ? `Applied ${counted(applied, 'migration')}.` : 'The database is up to date.');
    });

  program
    .command('reseal')
    .description('seal every stored secret under the first master key, while the service runs')
    .action(async () => {
      const { settings, required, databaseUrl } = await settingsFromEnvironment();
      const keyring = required(settings, 'HOOKWRIGHT_MASTER_KEY');
      const db = (await import('../store/database.js')).openDatabase(databaseUrl);
      const { reseal } = await import('../store/installation.js');
      const count = await reseal(db, keyring).finally(() => db.close());
      console.log(`Resealed ${counted(count, 'endpoint')}. Only the first key of HOOKWRIGHT_MASTER_KEY is in use now.`);
    });
}
