import { DatabaseUnavailable } from './database.js';

/** A statement that takes longer than this no longer holds back the next. */
const PATIENCE_MS = 100;

interface Waiter<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/**
 * Group commit: what arrives while a statement is in flight goes in the next, up to a total weight of 1.
 * A group that Postgres refuses is halved until the item at fault fails alone.
 */
export function grouped<Item, Result>(
  run: (items: Item[]) => Promise<Result[]>,
  weigh: (item: Item) => number,
): (item: Item) => Promise<Result> {
  const queue: Waiter<Item, Result>[] = [];
  let busy = false;

  async function settle(group: Waiter<Item, Result>[]): Promise<void> {
    try {
      const results = await run(group.map(({ item }) => item));
      group.forEach(({ resolve }, index) => resolve(results[index] as Result));
    } catch (error) {
      if (group.length === 1 || error instanceof DatabaseUnavailable) {
        for (const { reject } of group) reject(error);
        return;
      }
      const half = group.length >> 1;
      await Promise.all([settle(group.slice(0, half)), settle(group.slice(half))]);
    }
  }

  async function drain() {
    while (queue.length > 0) {
      let weight = 0;
      const last = queue.findIndex(({ item }) => (weight += weigh(item)) >= 1);
      const group = queue.splice(0, last < 0 ? queue.length : last + 1);
      await new Promise<void>((next) => {
        const timer = setTimeout(next, PATIENCE_MS);
        void settle(group).then(() => {
          clearTimeout(timer);
          setImmediate(next);
        });
      });
    }
    busy = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (!busy) setImmediate(() => void drain());
      busy = true;
    });
}
