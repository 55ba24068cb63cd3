import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../src/dev/free-port.js';
import { startTemporal, type TemporalServer } from '../src/dev/temporal-server.js';
import { generateMasterKey } from '../src/secrets/keyring.js';

export const LANES = ['auto', 'workflow', 'batch'] as const;
export type Lane = (typeof LANES)[number];

/** The settings of a Hookwright that has a task queue of its own and may send to loopback. */
export const environment = (lane: Lane, databaseUrl: string, temporalAddress: string) => ({
  DATABASE_URL: databaseUrl,
  TEMPORAL_ADDRESS: temporalAddress,
  HOOKWRIGHT_LANE: lane,
  HOOKWRIGHT_TASK_QUEUE: `${lane}-${randomBytes(6).toString('hex')}`,
  HOOKWRIGHT_MASTER_KEY: generateMasterKey(),
  HOOKWRIGHT_API_KEY: randomBytes(16).toString('hex'),
  HOOKWRIGHT_ALLOW_TARGETS: '127.0.0.1',
});

export type KillableTemporal = Awaited<ReturnType<typeof startKillableTemporal>>;

/** A Temporal server on disk that comes back at the same address. */
export async function startKillableTemporal(dynamicConfig?: Record<string, unknown>) {
  const dataDir = await mkdtemp(join(tmpdir(), 'hookwright-temporal-'));
  const options = { dataDir, port: await freePort(), dynamicConfig };
  let server: TemporalServer | undefined = await startTemporal(options);

  async function kill() {
    if (server) process.kill(server.pid, 'SIGKILL');
    await server?.stop();
    server = undefined;
  }

  return {
    address: server.address,
    kill,
    freeze: () => process.kill(server.pid, 'SIGSTOP'),
    resume: () => process.kill(server.pid, 'SIGCONT'),
    async restart() {
      server = await startTemporal(options);
    },
    /** kill -9, and its data is gone. */
    async wipe() {
      await kill();
      await rm(dataDir, { recursive: true, force: true });
    },
  };
}
