import { z } from 'zod';
import { name, pageQuery, period, timestamp } from './common.js';

const status = z.enum(['pending', 'delivered', 'failed']);

export const delivery = z
  .object({
    id: z.string(),
    event_id: z.string(),
    endpoint_id: z.string(),
    event_type: z.string(),
    tenant: z.string(),
    kind: z
      .enum(['original', 'test', 'replay', 'recovery', 'probe'])
      .describe('A replay was asked for; a recovery or a probe was made by Hookwright around an outage.'),
    status,
    failure_reason: z.enum(['exhausted', 'cancelled', 'endpoint_deleted', 'expired']).nullable(),
    owed: z.boolean().describe("Whether the endpoint's next success replays this event."),
    attempt_count: z.int(),
    last_status: z.int().nullable(),
    last_error: z.string().nullable(),
    next_attempt_at: timestamp.nullable(),
    delivered_at: timestamp.nullable(),
    replay_of: z.string().nullable(),
    workflow_id: z.string().nullable().describe('The Temporal workflow of its latest attempt.'),
    created_at: timestamp,
    updated_at: timestamp,
  })
  .meta({ id: 'Delivery' });
export type Delivery = z.infer<typeof delivery>;

export const deliveryQuery = pageQuery.extend({
  endpoint_id: name.optional(),
  event_id: name.optional(),
  event_type: name.optional(),
  status: status.optional(),
  ...period,
});
export type DeliveryQuery = z.input<typeof deliveryQuery>;

export const attempt = z
  .object({
    number: z.int(),
    url: z.string(),
    started_at: timestamp,
    duration_ms: z.int(),
    status_code: z.int().nullable(),
    error: z.string().nullable(),
    error_code: z
      .enum(['http_status', 'timeout', 'dns', 'connection', 'tls', 'protocol', 'target_refused', 'auth'])
      .nullable(),
    response_excerpt: z.string().nullable().describe('Only for admin and support keys that have no tenant.'),
    workflow_id: z
      .string()
      .nullable()
      .describe("The Temporal workflow that made it: the delivery's id if it had its own. Null from before 0.2.0."),
    run_id: z.string().nullable().describe('The run of that workflow.'),
  })
  .meta({ id: 'Attempt' });
export type Attempt = z.infer<typeof attempt>;
