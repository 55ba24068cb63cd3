import type { Trial } from '../harness/trial.js';
import type { ContenderName, PeerName } from '../options.js';
import { endpointsOf, USUAL } from '../workload.js';
import type { Install, Sender, Service } from './contender.js';
import { installHookwright } from './hookwright.js';
import { installOutpost } from './outpost.js';
import { installQueue } from './queue.js';
import { installSvix } from './svix.js';

export type ServiceName = Exclude<ContenderName, PeerName>;

const SERVICES: Record<ServiceName, Install<Service>> = {
  hookwright: (trial, endpoints) => installHookwright(trial, endpoints),
  batch: (trial, endpoints) => installHookwright(trial, endpoints, 'batch'),
  workflow: (trial, endpoints) => installHookwright(trial, endpoints, 'workflow'),
  queue: installQueue,
};

const SENDERS: Record<ContenderName, Install<Sender>> = { ...SERVICES, svix: installSvix, outpost: installOutpost };

export const installService = (trial: Trial, name: ServiceName, workload = USUAL) =>
  SERVICES[name](trial, endpointsOf(workload, trial.lab.origins), workload);

export const installSender = (trial: Trial, name: ContenderName, workload = USUAL) =>
  SENDERS[name](trial, endpointsOf(workload, trial.lab.origins), workload);
