import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Pacer } from '../../src/activities/pacer.js';

const OTHER = { backlog: false, attempt_count: 0 };

function pacerAfter(grant, { rate = 20, joined = 0 } = {}) {
  const pacer = new Pacer(rate, () => undefined);
  pacer.note({ grants: [grant], joined_backlogs: joined });
  return pacer;
}

/** `passed` grows as they get their turns. */
function ask(pacer, turns) {
  const passed = [];
  const all = Promise.all(turns.map((turn) => pacer.turn(turn).then(() => passed.push(turn))));
  return { passed, all };
}

const times = (count, turn) => Array(count).fill(turn);

test.each([
  ['a backlog', { backlog: true, attempt_count: 0 }],
  ['a retry', { backlog: false, attempt_count: 1 }],
])('nothing is paced for the sake of %s', async (_, grant) => {
  const { passed } = ask(pacerAfter(grant), times(100, 'start'));
  await nextTurn();
  expect(passed).toHaveLength(100);
});

test("after another endpoint's event, there are two turns for each delivery of the rate", async () => {
  const from = performance.now();
  await ask(pacerAfter(OTHER, { rate: 20 }), times(11, 'start')).all;
  expect(performance.now() - from).toBeGreaterThan(10 * 24);
});

test('deliveries that join a backlog add to its rate', async () => {
  const standing = ask(pacerAfter(OTHER, { rate: 10 }), times(10, 'start'));
  await ask(pacerAfter(OTHER, { rate: 10, joined: 400 }), times(20, 'start')).all;
  expect(standing.passed.length).toBeLessThan(10);
  await standing.all;
});

test('a crowd of ends has four turns in five, and does not shut out starts', async () => {
  const { passed, all } = ask(pacerAfter(OTHER, { rate: 1000 }), [...times(20, 'end'), ...times(2, 'start')]);
  await all;
  expect([passed.indexOf('start'), passed.lastIndexOf('start')]).toEqual([4, 9]);
});

test('a backlog waits until the attempt that goes first is sent', async () => {
  const pacer = pacerAfter(OTHER, { rate: 0.5 });
  let send;
  pacer.putFirst(new Promise((resolve) => (send = resolve)));
  const { passed } = ask(pacer, ['start']);
  await nextTurn();
  expect(passed).toEqual([]);
  send();
  await nextTurn();
  expect(passed).toEqual(['start']);
});

test('an attempt that is never sent holds a backlog for one gap only', async () => {
  const [brisk, slow] = [pacerAfter(OTHER, { rate: 1000 }), pacerAfter(OTHER, { rate: 5 })];
  for (const pacer of [slow, brisk]) pacer.putFirst(new Promise(() => undefined));
  const first = await Promise.race([slow.giveWay().then(() => slow), brisk.giveWay().then(() => brisk)]);
  expect(first).toBe(brisk);
});

test("a backlog's claims in the batch lane are small and spaced, but only while others have events", () => {
  expect(pacerAfter({ backlog: true }).roomInBatch).toBeUndefined();
  const pacer = pacerAfter(OTHER, { rate: 0.1 });
  expect(pacer.roomInBatch).toBe(64);
  pacer.note({ grants: [{ backlog: true }], joined_backlogs: 0 });
  expect(pacer.roomInBatch).toBe(0);
});

test('a shutdown lets all go at once', async () => {
  const pacer = pacerAfter(OTHER);
  const { passed } = ask(pacer, times(1000, 'end'));
  pacer.open();
  await nextTurn();
  expect([passed.length, pacer.pacing]).toEqual([1000, false]);
});
