import { readFile } from 'node:fs/promises';
import type { Trial } from '../harness/trial.js';
import type { Workload } from '../workload.js';

/** Writes Hookwright's tables directly, since publishing and sending a million deliveries would take minutes. */
export async function seedHistory({ db }: Trial, workload: Workload, deliveries: number, pendingShare = 0) {
  const events = Math.ceil(deliveries / workload.endpointsPerTenant);
  await db.query(`SET search_path = hookwright; SET work_mem = '256MB'; SET jit = off`);
  await db.query(await readFile(new URL('history.sql', import.meta.url), 'utf8'), [
    events,
    workload.tenants,
    pendingShare,
  ]);
  // As autovacuum would have done long ago. Otherwise it starts in the middle of the trial.
  await db.query('VACUUM');
}
