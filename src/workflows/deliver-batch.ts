import type { BatchResult, Lease } from '../activities/outcome.js';
import { steps } from './steps.js';

/** Many first attempts in one activity. The dispatcher gives each that fails a `deliverWebhook` of its own. */
export function deliverBatch(lease: Lease): Promise<BatchResult> {
  return steps.sendBatch(lease);
}
