-- The checksum is of all the SQL that is installed. A key lets the row be updated where the database is replicated.
ALTER TABLE schema_version ADD checksum text, ADD only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row);

-- No table depends on a function, so that any function can be replaced or dropped.
ALTER TABLE audit_log ALTER id DROP DEFAULT, ALTER created_at DROP DEFAULT;

-- These cannot be replaced in place, as their results or the names of their parameters have changed.
DROP TYPE IF EXISTS lease_grant, attempt_report CASCADE;
DROP FUNCTION IF EXISTS accept_events, fold_wakes, due_deliveries, create_endpoint;

-- "These endpoints have something new": one row for each publish, however many endpoints it reaches.
UPDATE endpoint_states s SET next_at = least(s.next_at, now()), floor_at = least(s.floor_at, w.due_at)
FROM (SELECT endpoint_id, min(due_at) AS due_at FROM wakes GROUP BY endpoint_id) w WHERE s.endpoint_id = w.endpoint_id;
DROP TABLE wakes;
CREATE TABLE wakes (
  id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  due_at timestamptz NOT NULL,
  endpoint_ids text[] COLLATE "C" NOT NULL
) WITH (vacuum_truncate = false);

ALTER TABLE endpoint_states DROP backlogged;

-- The worker that holds the lease. Null while the lease is on offer to whichever worker runs its workflow.
ALTER TABLE leases ADD worker text;
UPDATE leases SET worker = token WHERE NOT offered;
ALTER TABLE leases DROP offered;

ALTER TABLE webhook_attempts ADD workflow_id text, ADD run_id text;

CREATE TYPE lease_report AS (
  delivery_id text,
  endpoint_id text,
  token text,
  number int, -- null if nothing was sent
  url text,
  started_ms float8,
  duration_ms int,
  status_code int,
  error text,
  error_code text, -- null on success
  response_excerpt text,
  retry_seconds float8, -- null when there is to be no other attempt
  workflow_id text,
  run_id text
);
