import { existsSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { freePort } from '../../src/dev/free-port.js';
import { findProgram } from '../../src/dev/programs.js';
import type { Program } from './child.js';
import type { Trial } from './trial.js';

/** The one on Debian's PATH is a wrapper, which changes user and runs in the system's folders. */
const DEBIAN_RABBITMQ = '/usr/lib/rabbitmq/bin/rabbitmq-server';

function requireProgram(name: string, debianPackage = name) {
  const file = findProgram(name, ['/usr/bin', '/usr/sbin']);
  if (file) return file;
  throw new Error(`This peer needs ${name}. Put it on PATH, or on Debian run: apt-get install ${debianPackage}`);
}

async function startListener(trial: Trial, program: Program, port: number) {
  const { pid } = trial.spawn(program);
  await trial.until(async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    socket.destroy();
  });
  return pid;
}

/** Gives the port of a new Redis, which ends with the trial. */
export async function startRedis(trial: Trial, { appendOnly }: { appendOnly: boolean }) {
  const port = await freePort();
  const args = ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '', '--appendonly', appendOnly ? 'yes' : 'no'];
  trial.pids.Redis = await startListener(trial, { name: 'redis', command: requireProgram('redis-server'), args }, port);
  return port;
}

/** Gives the port of a new RabbitMQ, which ends with the trial and reads none of the system's settings. */
export async function startRabbitMq(trial: Trial) {
  const command = existsSync(DEBIAN_RABBITMQ) ? DEBIAN_RABBITMQ : requireProgram('rabbitmq-server');

  // Left to itself, Erlang starts a port mapper that listens on every interface and never ends.
  const epmdPort = await freePort();
  const epmdEnv = { ERL_EPMD_ADDRESS: '127.0.0.1', ERL_EPMD_PORT: `${epmdPort}` };
  const epmd = { name: 'epmd', command: requireProgram('epmd', 'rabbitmq-server'), args: [], env: epmdEnv };
  await startListener(trial, epmd, epmdPort);

  const home = await mkdtemp(join(trial.folder, 'rabbitmq-'));
  const port = await freePort();
  await writeFile(join(home, 'rabbitmq.conf'), `listeners.tcp.1 = 127.0.0.1:${port}\n`);
  const env = {
    ...epmdEnv,
    HOME: home,
    ERL_AFLAGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
    RABBITMQ_NODENAME: 'bench@localhost',
    RABBITMQ_DIST_PORT: `${await freePort()}`,
    RABBITMQ_CONFIG_FILE: join(home, 'rabbitmq.conf'),
    RABBITMQ_CONF_ENV_FILE: join(home, 'rabbitmq-env.conf'),
    RABBITMQ_ADVANCED_CONFIG_FILE: join(home, 'advanced.config'),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(home, 'enabled_plugins'),
    RABBITMQ_MNESIA_BASE: home,
    RABBITMQ_LOG_BASE: home,
    RABBITMQ_LOGS: '-',
  };
  trial.pids.RabbitMQ = await startListener(trial, { name: 'rabbitmq', command, args: [], env }, port);
  return port;
}
