import { afterEach } from '@jest/globals';
import { startReceiver, type Receiver, type Respond } from './receiver.js';

/** Returns a `startReceiver` whose receivers close when each test ends. */
export function receiversPerTest() {
  const open: Receiver[] = [];
  afterEach(() => Promise.all(open.splice(0).map((receiver) => receiver.close())));
  return async (respond?: Respond) => {
    const receiver = await startReceiver(respond);
    open.push(receiver);
    return receiver;
  };
}

/** Answers with each status in turn, and then with the last for ever. */
export const inTurn =
  (...statuses: number[]) =>
  () =>
    statuses.length > 1 ? statuses.shift() : statuses[0];

/** Holds every request until `open` is called. */
export function gate(status = 200) {
  let open: () => void;
  const opened = new Promise<number>((resolve) => (open = () => resolve(status)));
  return { respond: () => opened, open: () => open() };
}
