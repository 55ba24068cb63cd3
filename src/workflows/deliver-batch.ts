import type { BatchResult } from '../attempt/outcome.js';
import { steps } from './steps.js';

/** Many attempts in one activity, which takes in what its worker claims. Their rows time any retries. */
export function deliverBatch(): Promise<BatchResult> {
  return steps.sendBatch();
}
