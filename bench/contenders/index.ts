import type { Install, Sender, Service } from './contender.js';
import { installHookwright } from './hookwright.js';
import { installEmptyWorkflow, installNoStorage, installQueue, installTextbook } from './rivals.js';

export type ServiceName = 'batch' | 'workflow' | 'queue';

export const SERVICES: Record<ServiceName, Install<Service>> = {
  batch: (trial, endpoints) => installHookwright('batch', trial, endpoints),
  workflow: (trial, endpoints) => installHookwright('workflow', trial, endpoints),
  queue: installQueue,
};

export const SENDERS = {
  ...SERVICES,
  textbook: installTextbook,
  'empty-workflow': installEmptyWorkflow,
  'no-storage': installNoStorage,
} satisfies Record<string, Install<Sender>>;

/** Deliveries in a trial, with its warm-up: about five seconds' worth on two cores. */
export const SIZES = {
  drain: { batch: 48_000, workflow: 1500, queue: 36_000, textbook: 360, 'empty-workflow': 2000, 'no-storage': 150_000 },
  endToEnd: { batch: 15_000, workflow: 1200, queue: 10_000 },
  accept: { batch: 24_000, workflow: 24_000, queue: 12_000 },
};
