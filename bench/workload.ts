import { createHash } from 'node:crypto';

/** How a receiver answers: at once, after 200 ms, never, or with 500 to one first attempt in ten. */
export type Behaviour = 'ok' | 'slow' | 'hang' | 'flaky';

export interface Workload {
  tenants: number;
  endpointsPerTenant: number;
  payloadBytes: number;
  /** One for every endpoint, or one for each by its number. */
  behaviour: Behaviour | ((endpoint: number) => Behaviour);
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

/** Hookwright's default `max_concurrency`. */
export const ENDPOINT_CONCURRENCY = 32;
export const EVENT_TYPE = 'order.created';
export const API_KEY = 'benchmark-key-for-loopback-only';

export interface Endpoint {
  tenant: string;
  url: string;
  secret: string;
  ordered: boolean;
}

const digest = (text: string) => createHash('sha256').update(text).digest();

const tenantName = (index: number) => `tenant-${index}`;
export const secretOf = (endpoint: number) => `whsec_${digest(`secret ${endpoint}`).toString('base64')}`;

/** Milliseconds on a clock that every process of the machine shares. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

/** An endpoint's path tells the receiver how to answer and which secret to check. */
export function endpointsOf(workload: Workload, origins: { http: string; https: string }): Endpoint[] {
  const { behaviour } = workload;
  const behaviourOf = typeof behaviour === 'string' ? () => behaviour : behaviour;
  return Array.from({ length: workload.tenants * workload.endpointsPerTenant }, (_, index) => ({
    tenant: tenantName(Math.floor(index / workload.endpointsPerTenant)),
    url: `${workload.https ? origins.https : origins.http}/${behaviourOf(index)}/${index}`,
    secret: secretOf(index),
    ordered: workload.ordered,
  }));
}

/** What follows a payload's serial number and time: JSON that compresses no better than real orders do. */
function payloadTail(bytes: number): string {
  const items = Array.from({ length: Math.floor((bytes - 64) / 72) }, (_, id) => ({
    id,
    sku: digest(`sku ${id}`).toString('hex', 0, 10),
    amount: 1999,
    paid: true,
  }));
  const padding = Math.max(0, bytes - 32 - JSON.stringify({ items, note: '' }).length);
  return JSON.stringify({ items, note: 'x'.repeat(padding) }).slice(1);
}

export interface Event {
  tenant: string;
  payload: string;
}

/** Publishes one event, and resolves once the sender has accepted it. */
export type Post = (event: Event) => Promise<unknown>;

/** Each call gives the next tenant's event. `at` is when it was published, or 0 if its latency is not to be recorded. */
export function eventSource({ firstTenant = 0, tenants = USUAL.tenants } = {}) {
  const tail = payloadTail(USUAL.payloadBytes);
  let serial = 0;
  return (at = 0): Event => ({
    tenant: tenantName(firstTenant + (serial % tenants)),
    payload: `{"n":${serial++},"at":${at.toFixed(2)},${tail}`,
  });
}

/** Events dealt in turn to the tenants from `firstTenant`. */
export interface Backlog {
  events: number;
  firstTenant: number;
  tenants: number;
  payloadBytes: number;
}

/** Rows of (tenant, event_type, payload), for the values that `backlogSteps` yields. */
export const BACKLOG_ROWS = `SELECT 'tenant-' || $3::int + n % $4::int, '${EVENT_TYPE}', '{"n":' || n || ',"at":0,' || $5::text
  FROM generate_series($1::int, $2::int) n`;

export function* backlogSteps({ events, firstTenant, tenants, payloadBytes }: Backlog) {
  const tail = payloadTail(payloadBytes);
  const step = Math.min(5000, Math.ceil(2 ** 24 / payloadBytes));
  for (let from = 0; from < events; from += step) {
    yield [from, Math.min(from + step, events) - 1, firstTenant, tenants, tail];
  }
}
