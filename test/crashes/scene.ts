import { createClient } from '../../src/client/index.js';
import { environment, startKillableTemporal, type Lane } from '../../chaos/servers.js';
import { startHookwright, type ProcessOptions } from '../support/hookwright-process.js';
import { createDatabase } from '../support/postgres.js';
import { startReceiver } from '../support/receiver.js';
import { temporalAddress } from '../support/temporal.js';
import { until } from '../support/wait.js';

export const TEST_MS = 180_000;
/** At these tests' rates, `auto` gives every delivery a workflow of its own. */
export const LANES: Lane[] = ['auto', 'batch'];

export type Scene = Awaited<ReturnType<typeof setScene>>;
type CleanUp = (end: () => Promise<unknown>) => void;

interface SceneOptions {
  temporal?: string;
  databaseUrl?: string;
  /** The endpoint's settings. */
  endpoint?: object;
}

let lastStart: Promise<unknown> = Promise.resolve();

/** Starting takes far more CPU than running. All at once, the starts would starve the scenes that are under way. */
function inTurn<Started>(start: () => Promise<Started>): Promise<Started> {
  return (lastStart = lastStart.then(start, start));
}

/** One Hookwright process with both roles, one endpoint, and its receiver. */
async function setScene(lane: Lane, cleanUp: CleanUp, options: SceneOptions) {
  let { databaseUrl } = options;
  if (!databaseUrl) {
    const database = await createDatabase();
    cleanUp(database.drop);
    databaseUrl = database.url;
  }
  const env = environment(lane, databaseUrl, options.temporal ?? temporalAddress());

  async function start(processOptions?: ProcessOptions) {
    const started = await inTurn(() => startHookwright(env, processOptions));
    cleanUp(started.kill);
    return { ...started, client: createClient({ url: started.url, apiKey: env.HOOKWRIGHT_API_KEY }) };
  }

  const receiver = await startReceiver();
  cleanUp(receiver.close);
  const first = await start();
  await first.client.endpoints.create({ url: receiver.url, event_type: '*', ...options.endpoint });

  /** Returns the ids of their deliveries. */
  async function publish(count: number) {
    const events = Array.from({ length: count }, (_, payload) => ({ event_type: 'order.created', payload }));
    return (await first.client.events.publishBatch(events)).data.map(({ deliveries }) => deliveries[0].id).sort();
  }

  return {
    lane,
    env,
    first,
    start,
    receiver,
    publish,
    /** The delivery of each request so far, sorted. */
    received: () => receiver.requests.map(({ headers }) => headers['x-webhook-delivery']).sort(),

    /** Publishes, and keeps the requests waiting for their 200 until `answer` is called. */
    async holdRequests(count: number) {
      let answer: () => void;
      const answered = new Promise<void>((resolve) => (answer = resolve));
      receiver.respondWith(() => answered);
      const total = receiver.requests.length + count;
      const ids = await publish(count);
      await receiver.waitFor(total);
      return { ids, answer };
    },

    /** Waits until none is pending, and returns every delivery. */
    settled: ({ client } = first) =>
      until(
        async () => {
          const { data } = await client.deliveries.list({ limit: 500 });
          return data.every(({ status }) => status !== 'pending') && data;
        },
        { timeout: 60_000, message: `deliveries to end, in the ${lane} lane` },
      ),
  };
}

interface Stage {
  cleanUp: CleanUp;
  /** A scene for each lane, side by side. */
  bothLanes(options?: SceneOptions): Promise<Scene[]>;
  scene(lane: Lane, options?: SceneOptions): Promise<Scene>;
  ownTemporal: typeof startKillableTemporal;
}

/** A test that runs beside others, and so ends for itself whatever it started. */
export const staged = (play: (stage: Stage) => Promise<unknown>) => async () => {
  const ends: (() => Promise<unknown>)[] = [];
  const cleanUp: CleanUp = (end) => ends.unshift(end);
  const scene = (lane: Lane, options = {}) => setScene(lane, cleanUp, options);
  try {
    await play({
      cleanUp,
      scene,
      bothLanes: (options) => Promise.all(LANES.map((lane) => scene(lane, options))),
      async ownTemporal(dynamicConfig) {
        const temporal = await inTurn(() => startKillableTemporal(dynamicConfig));
        cleanUp(temporal.wipe);
        return temporal;
      },
    });
  } finally {
    for (const end of ends) await end();
  }
};
