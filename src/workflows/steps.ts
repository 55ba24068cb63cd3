import { proxyLocalActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';

/**
 * Steps are local activities, so a delivery that succeeds at once costs the server two writes. Their results enter
 * history, so they take ids and return codes. Only our own faults throw, and those are retried without limit.
 */
export const steps = proxyLocalActivities<Activities>({
  startToCloseTimeout: '100 seconds',
  retry: { initialInterval: '200 milliseconds', maximumInterval: '5 seconds' },
});
