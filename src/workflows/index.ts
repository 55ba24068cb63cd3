export { deliverBatch } from './deliver-batch.js';
export { deliverWebhook } from './deliver-webhook.js';
export { publishEvent } from './publish-event.js';
