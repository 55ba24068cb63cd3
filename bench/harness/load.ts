import { setTimeout as sleep } from 'node:timers/promises';
import { EVENT_TYPE, now, payloadOf, payloadTail, tenantName, USUAL } from '../workload.js';
import type { HttpClient } from './http.js';

/** Each client makes its next call when its last one has ended. */
export async function closedLoop(clients: number, calls: number, call: (index: number) => Promise<unknown>) {
  let next = 0;
  const client = async () => {
    while (next < calls) await call(next++);
  };
  await Promise.all(Array.from({ length: clients }, client));
}

/** Calls keep to a timetable and are told their time in it, so a stall counts against every call that it delays. */
export async function openLoop(perSecond: number, calls: number, call: (dueAt: number) => Promise<unknown>) {
  const from = now();
  const made: Promise<unknown>[] = [];
  let failed = false;
  while (made.length < calls && !failed) {
    const dueAt = from + (made.length * 1000) / perSecond;
    if (dueAt > now()) await sleep(dueAt - now());
    const answer = call(Math.min(dueAt, now()));
    answer.catch(() => (failed = true));
    made.push(answer);
  }
  await Promise.all(made);
}

/** Each call gives the next event's tenant and payload. */
export function eventSource(tenants = USUAL.tenants, first = 0) {
  const tail = payloadTail(USUAL.payloadBytes);
  let serial = first;
  return (at = 0) => ({ tenant: tenantName(serial % tenants), payload: payloadOf(serial++, at, tail) });
}

export function httpPublisher(api: HttpClient, nextEvent = eventSource()) {
  return (at?: number) => {
    const { tenant, payload } = nextEvent(at);
    return api.request('POST', '/events', `{"tenant":"${tenant}","event_type":"${EVENT_TYPE}","payload":${payload}}`);
  };
}
