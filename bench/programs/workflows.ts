import { proxyActivities, proxySinks, sleep, type Sinks } from '@temporalio/workflow';
import type { Delivery } from './home-made.js';
import type { Activities } from './textbook.js';

const steps = proxyActivities<Activities>({ startToCloseTimeout: '30 seconds' });
const { ceiling } = proxySinks<Sinks & { ceiling: { completed(): void } }>();

export async function textbook(delivery: Delivery) {
  for (let attempt = 1; ; attempt++) {
    await steps.validateTarget(delivery);
    const headers = await steps.signRequest(delivery, attempt);
    const answer = await steps.sendRequest(delivery, headers);
    if (await steps.recordAttempt(delivery, attempt, answer)) return;
    await sleep(1000 * 2 ** attempt);
  }
}

/** A sink reports its end without the request to the server that waiting for its result would cost. */
export async function empty() {
  ceiling.completed();
}
