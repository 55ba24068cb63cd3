import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { expect, test } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { LEASE_MARGIN_MS } from '../../src/store/leases.js';
import { findPostgres } from '../support/postgres-programs.js';
import { startPostgres } from '../support/postgres.js';
import { until } from '../support/wait.js';
import { LANES, staged, TEST_MS, type Scene } from './scene.js';

const each = <Result>(scenes: Scene[], step: (scene: Scene, index: number) => Promise<Result>) =>
  Promise.all(scenes.map(step));

/** The receiver saw each of these once and no other, and each took one attempt. */
async function expectDeliveredOnce(scene: Scene, ids: string[], process = scene.first) {
  expect(await scene.settled(process)).toMatchObject(ids.map(() => ({ status: 'delivered', attempt_count: 1 })));
  expect(scene.received()).toEqual(ids.toSorted());
}

test.concurrent(
  'deliveries of a worker killed in mid-request move again within twice timeout_seconds plus 15 s',
  staged(async ({ bothLanes }) => {
    const timeout_seconds = 5;
    await each(await bothLanes({ endpoint: { timeout_seconds } }), async (scene) => {
      // Frozen, so that the first takes every delivery.
      const second = await scene.start();
      second.freeze();
      const { ids, answer } = await scene.holdRequests(5);
      const killedAt = Date.now();
      await scene.first.kill();
      answer();
      second.resume();
      expect(await scene.settled(second)).toMatchObject(ids.map(() => ({ status: 'delivered', attempt_count: 1 })));
      expect(scene.received()).toEqual([...ids, ...ids].sort());
      expect(scene.receiver.requests.at(-1).at - killedAt).toBeLessThan((2 * timeout_seconds + 15) * 1000);
    });
  }),
  TEST_MS,
);

test.concurrent(
  'on SIGTERM, requests in flight finish and are recorded, the exit code is 0, and nothing repeats',
  staged(async ({ bothLanes }) => {
    await each(await bothLanes({ endpoint: { max_concurrency: 5 } }), async (scene) => {
      const { ids, answer } = await scene.holdRequests(5);
      const waiting = await scene.publish(3);
      const exited = scene.first.terminate();
      await until(async () => (await scene.first.readiness()) !== 200);
      answer();
      expect(await exited).toBe(0);
      expect(scene.received()).toEqual(ids);
      await expectDeliveredOnce(scene, [...ids, ...waiting], await scene.start());
    });
  }),
  TEST_MS,
);

test.concurrent(
  'on SIGTERM, a publish in flight is answered, and its kept-alive connection does not hold up the exit',
  staged(async ({ scene }) => {
    const { first, env } = await scene('auto');
    const publishing = request(`${first.url}/events`, {
      method: 'POST',
      agent: new Agent({ keepAlive: true }),
      headers: {
        authorization: `Bearer ${env.HOOKWRIGHT_API_KEY}`,
        'content-type': 'application/json',
        expect: '100-continue',
      },
    });
    await once(publishing, 'continue');
    let ended = false;
    void first.terminate().then(() => (ended = true));
    await until(async () => (await first.readiness()) === undefined);
    const [response] = await once(publishing.end('{"event_type": "order.created", "payload": 1}'), 'response');
    expect(response.resume().statusCode).toBe(202);
    await until(() => ended, { message: 'the process to exit' });
  }),
  TEST_MS,
);

test.concurrent(
  'a stall of Temporal does not save up a burst for a rate-limited endpoint',
  staged(async ({ scene, ownTemporal }) => {
    const temporal = await ownTemporal();
    const options = { temporal: temporal.address, endpoint: { rate_limit: 5 } };
    const scenes = await Promise.all((['auto', 'workflow', 'batch'] as const).map((lane) => scene(lane, options)));
    await each(scenes, ({ publish, receiver }) => publish(60).then(() => receiver.waitFor(5)));
    temporal.freeze();
    const resumeAt = Date.now() + 2500;
    await until(() => Date.now() > resumeAt);
    temporal.resume();

    await each(scenes, async ({ receiver }) => {
      const times = (await receiver.waitFor(40, 60_000)).map(({ at }) => at);
      const counts = times.map((from) => times.filter((at) => at >= from && at < from + 1000).length);
      // The way from the gate to this busy process takes a varying time.
      expect(Math.max(...counts)).toBeLessThanOrEqual(5 + 2);
    });
  }),
  TEST_MS,
);

test.concurrent(
  'while Temporal is down, /readyz fails and events are accepted; afterwards they arrive, and nothing repeats',
  staged(async ({ bothLanes, ownTemporal }) => {
    const temporal = await ownTemporal();
    const scenes = await bothLanes({ temporal: temporal.address, endpoint: { timeout_seconds: 60 } });
    const held = await each(scenes, (scene) => scene.holdRequests(5));

    await temporal.kill();
    const published = await each(scenes, async (scene, index) => {
      held[index].answer();
      await expectDeliveredOnce(scene, held[index].ids);
      expect(await scene.first.readiness()).toBe(503);
      return scene.publish(5);
    });

    await temporal.restart();
    await each(scenes, async (scene, index) => {
      await scene.settled();
      await until(async () => (await scene.first.readiness()) === 200);
      // Whatever Temporal would have it run again is over once it has stopped.
      await expectDeliveredOnce(scene, [...held[index].ids, ...published[index]]);
      await scene.first.terminate();
      expect(scene.received()).toHaveLength(10);
    });
  }),
  TEST_MS,
);

test.concurrent(
  "when Temporal's data is wiped, deliveries that were asleep before a retry still arrive",
  staged(async ({ bothLanes, ownTemporal }) => {
    const temporal = await ownTemporal();
    const scenes = await bothLanes({ temporal: temporal.address, endpoint: { retry_schedule: [0, 8] } });
    const asleep = await each(scenes, async (scene) => {
      scene.receiver.respondWith(({ headers }) => (headers['x-webhook-attempt'] === '3' ? 200 : 500));
      const ids = await scene.publish(3);
      await scene.receiver.waitFor(6);
      return ids;
    });

    await temporal.wipe();
    await temporal.restart();
    await each(scenes, async (scene, index) => {
      expect(await scene.settled()).toMatchObject(Array(3).fill({ status: 'delivered', attempt_count: 3 }));
      expect(scene.received()).toEqual(asleep[index].flatMap((id) => [id, id, id]));
    });
  }),
  TEST_MS,
);

(findPostgres() ? test.concurrent : test.skip)(
  'when the receiver answers 200 and Postgres then fails, the record is retried and the request is not',
  staged(({ scene: setScene, cleanUp }) =>
    Promise.all(
      LANES.map(async (lane) => {
        const postgres = await startPostgres();
        cleanUp(postgres.stop);
        const scene = await setScene(lane, { databaseUrl: postgres.url, endpoint: { timeout_seconds: 5 } });
        const { ids, answer } = await scene.holdRequests(5);
        // The hard case: Postgres comes back to leases that have expired.
        const expiredAt = Date.now() + 5000 + LEASE_MARGIN_MS;
        await postgres.kill();
        answer();
        await until(() => Date.now() > expiredAt);
        await postgres.restart();
        await until(async () => (await scene.first.readiness()) === 200);
        await expectDeliveredOnce(scene, ids);
      }),
    ),
  ),
  TEST_MS,
);

test.concurrent(
  'on a Temporal server without eager start, two workers deliver each event once',
  staged(async ({ bothLanes, ownTemporal, cleanUp }) => {
    const temporal = await ownTemporal({ 'system.enableEagerWorkflowStart': false });
    const connection = await Connection.connect({ address: temporal.address });
    cleanUp(() => connection.close());

    await each(await bothLanes({ temporal: temporal.address }), async (scene) => {
      await scene.start({ role: 'worker' });
      const ids = [];
      while (ids.length < 40) ids.push(...(await scene.publish(4)));
      await expectDeliveredOnce(scene, ids);

      const [{ workflow_id }] = await scene.settled();
      const { events } = await new Client({ connection }).workflow.getHandle(workflow_id).fetchHistory();
      expect(events[0].workflowExecutionStartedEventAttributes.eagerExecutionAccepted).toBeFalsy();
    });
  }),
  TEST_MS,
);
