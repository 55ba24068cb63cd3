import { z } from 'zod';
import { eventType, pageQuery, text, timestamp } from './common.js';

export const newEventType = z.strictObject({
  name: eventType,
  description: text.max(1024).default(''),
  example: z.unknown().optional().describe('A payload to show to customers.'),
});
export type NewEventType = z.input<typeof newEventType>;

export const catalogueEntry = z
  .object({ name: z.string(), description: z.string(), example: z.unknown(), updated_at: timestamp })
  .meta({ id: 'EventType' });
export type EventType = z.infer<typeof catalogueEntry>;

/** The catalogue is shared by all tenants and listed by name. */
export const eventTypeQuery = pageQuery.omit({ tenant: true }).extend({ cursor: eventType.optional() });
export type EventTypeQuery = z.input<typeof eventTypeQuery>;
