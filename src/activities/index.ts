import type { Publish } from '../store/publisher.js';
import { deliverySteps, type DeliveryStepParts } from './delivery-steps.js';
import { storeEvent } from './store-event.js';

export type Activities = ReturnType<typeof createActivities>;

export const createActivities = (parts: DeliveryStepParts, publish: Publish) => ({
  ...deliverySteps(parts),
  storeEvent: (text: string | undefined, defaultKey: string) => storeEvent(publish, text, defaultKey),
});
