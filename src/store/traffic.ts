import type { Overview } from '../schemas/overview.js';
import type { Database } from './database.js';

const COUNTED_SECONDS = 300;
const MOST_INTERVALS = 48;

export async function readTraffic(db: Database, hours: number, tenant = '') {
  const interval_seconds = Math.ceil((hours * 3600) / MOST_INTERVALS / COUNTED_SECONDS) * COUNTED_SECONDS;
  const series = await db.rows<Overview['series'][number]>(
    `SELECT period.start, sums.*
     FROM (SELECT $2::int * interval '1 second' AS step) s, date_bin(step, hookwright.clock(), 'epoch') latest,
       generate_series(latest - ($3::int - 1) * step, latest, step) period (start),
       LATERAL (
         SELECT coalesce(sum(delivered), 0)::bigint AS delivered, coalesce(sum(failed), 0)::bigint AS failed,
           coalesce(sum(failed_attempts), 0)::bigint AS failed_attempts,
           sum(response_ms) / nullif(sum(delivered + failed_attempts), 0) AS response_ms,
           sum(latency_ms) / nullif(sum(delivered), 0) AS latency_ms
         FROM hookwright.traffic t WHERE tenant = $1 AND t.start >= period.start AND t.start < period.start + step
       ) sums
     ORDER BY period.start`,
    [tenant, interval_seconds, Math.ceil((hours * 3600) / interval_seconds)],
  );
  return { interval_seconds, series };
}
