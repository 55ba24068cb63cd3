import { createHash } from 'node:crypto';

/** How a receiver answers: at once, after 200 ms, never, or with 500 to one first attempt in ten. */
export type Behaviour = 'ok' | 'slow' | 'hang' | 'flaky';

export interface Workload {
  tenants: number;
  endpointsPerTenant: number;
  payloadBytes: number;
  behaviour: Behaviour;
  https: boolean;
  ordered: boolean;
}

export const USUAL: Workload = {
  tenants: 100,
  endpointsPerTenant: 1,
  payloadBytes: 1024,
  behaviour: 'ok',
  https: false,
  ordered: false,
};

export const EVENT_TYPE = 'order.created';
export const API_KEY = 'benchmark-key-for-loopback-only';

export interface Endpoint {
  tenant: string;
  url: string;
  secret: string;
  ordered: boolean;
}

const digest = (text: string) => createHash('sha256').update(text).digest();

export const tenantName = (index: number) => `tenant-${index}`;
export const secretOf = (endpoint: number) => `whsec_${digest(`secret ${endpoint}`).toString('base64')}`;

/** Milliseconds on a clock that every process of the machine shares. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

/** An endpoint's path tells the receiver how to answer and which secret to check. */
export function endpointsOf(
  workload: Workload,
  origins: { http: string; https: string },
  behaviourOf: (index: number) => Behaviour = () => workload.behaviour,
): Endpoint[] {
  return Array.from({ length: workload.tenants * workload.endpointsPerTenant }, (_, index) => ({
    tenant: tenantName(Math.floor(index / workload.endpointsPerTenant)),
    url: `${workload.https ? origins.https : origins.http}/${behaviourOf(index)}/${index}`,
    secret: secretOf(index),
    ordered: workload.ordered,
  }));
}

/** What follows a payload's serial number and time: JSON that compresses no better than real orders do. */
export function payloadTail(bytes: number): string {
  const items = Array.from({ length: Math.floor((bytes - 64) / 72) }, (_, id) => ({
    id,
    sku: digest(`sku ${id}`).toString('hex', 0, 10),
    amount: 1999,
    paid: true,
  }));
  const padding = Math.max(0, bytes - 32 - JSON.stringify({ items, note: '' }).length);
  return JSON.stringify({ items, note: 'x'.repeat(padding) }).slice(1);
}

/** `at` is when it was published, or 0 if its latency is not to be recorded. */
export const payloadOf = (serial: number, at: number, tail: string) => `{"n":${serial},"at":${at.toFixed(2)},${tail}`;

/** Events numbered from `first`, dealt in turn to the tenants from `firstTenant`. */
export interface Backlog {
  first: number;
  events: number;
  firstTenant: number;
  tenants: number;
  payloadBytes: number;
}

/** Rows of (tenant, event_type, payload), for the values that `backlogSteps` yields. */
export const BACKLOG_ROWS = `SELECT 'tenant-' || $3::int + n % $4::int, '${EVENT_TYPE}', '{"n":' || n || ',"at":0,' || $5::text
  FROM generate_series($1::int, $2::int) n`;

export function* backlogSteps({ first, events, firstTenant, tenants, payloadBytes }: Backlog) {
  const tail = payloadTail(payloadBytes);
  const step = Math.min(5000, Math.ceil(2 ** 24 / payloadBytes));
  for (let from = first; from < first + events; from += step) {
    yield [from, Math.min(from + step, first + events) - 1, firstTenant, tenants, tail];
  }
}
