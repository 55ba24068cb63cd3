-- The tables of release 0.1.0. A database that it made counts as having run this file.

-- That release reads `migrations` to see that it has nothing to apply, and then obeys `oldest_release`.
CREATE TABLE schema_version AS SELECT 8 AS migrations, '0.1.0' AS oldest_release;

-- The settings that SQL needs. Each start writes them.
CREATE TABLE settings (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  max_payload_bytes int NOT NULL DEFAULT 1048576,
  require_tenant boolean NOT NULL DEFAULT false,
  master_key_fingerprint text
);
INSERT INTO settings DEFAULT VALUES;

CREATE TABLE tenants (tenant text COLLATE "C" PRIMARY KEY, endpoints int NOT NULL);

CREATE TABLE webhook_endpoints (
  id text COLLATE "C" PRIMARY KEY,
  version int NOT NULL,
  tenant text COLLATE "C" NOT NULL,
  external_id text COLLATE "C",
  url text NOT NULL, -- without its password
  url_trusted boolean NOT NULL, -- the operator set it, so the allow list applies
  description text,
  event_types text[] NOT NULL,
  filter jsonb,
  filter_path jsonpath,
  active boolean NOT NULL,
  disabled_reason text,
  max_retries int NOT NULL,
  retry_schedule jsonb,
  auto_recover boolean NOT NULL,
  timeout_seconds int NOT NULL,
  max_concurrency int NOT NULL,
  rate_limit int,
  ordered boolean NOT NULL,
  chosen jsonb NOT NULL, -- the settings that were given, from which the columns above follow
  ceilings jsonb NOT NULL, -- how far a portal key may raise the limits
  signature_schemes jsonb NOT NULL,
  secret_hash text COLLATE "C",
  sealed text,
  sealed_with text COLLATE "C", -- the master key's fingerprint
  created_at timestamptz NOT NULL,
  updated_at timestamptz NOT NULL,
  deleted_at timestamptz
);
CREATE UNIQUE INDEX endpoints_external_id ON webhook_endpoints (external_id, tenant) WHERE external_id IS NOT NULL;
CREATE INDEX ON webhook_endpoints (tenant, id COLLATE "POSIX") WHERE deleted_at IS NULL;
CREATE INDEX ON webhook_endpoints (id COLLATE "POSIX") WHERE deleted_at IS NULL AND NOT active;
CREATE INDEX ON webhook_endpoints (secret_hash);
CREATE INDEX ON webhook_endpoints (sealed_with);

-- webhook_endpoints.event_types, indexed.
CREATE TABLE subscriptions (
  tenant text COLLATE "C",
  pattern text COLLATE "C",
  endpoint_id text COLLATE "C",
  PRIMARY KEY (tenant, pattern, endpoint_id)
);

CREATE TABLE endpoint_states (
  endpoint_id text COLLATE "C" PRIMARY KEY,
  tenant_hash int NOT NULL,
  next_at timestamptz, -- when the claim should look at this endpoint
  floor_at timestamptz, -- no pending delivery is due earlier; lets scans skip dead index entries
  waiting boolean NOT NULL DEFAULT false, -- a finished attempt may let another go
  backlogged boolean NOT NULL DEFAULT false,
  paced_until timestamptz, -- the rate limit's next free moment
  slowed_to real, -- a lower max_concurrency, after 429, 502 or 504
  failing_since timestamptz,
  failed_events text[] NOT NULL DEFAULT '{}',
  breaker_opened_at timestamptz,
  probe_at timestamptz,
  probe_gap interval,
  probe_owed_until timestamptz
) WITH (fillfactor = 50, vacuum_truncate = false);
CREATE INDEX ON endpoint_states (backlogged, next_at) WHERE next_at IS NOT NULL;
CREATE INDEX ON endpoint_states (backlogged, tenant_hash, next_at) WHERE next_at IS NOT NULL;
CREATE INDEX ON endpoint_states (endpoint_id COLLATE "POSIX") WHERE failing_since IS NOT NULL;

-- "This endpoint has something new", said without locking its state. The claim folds these in.
CREATE TABLE wakes (
  endpoint_id text COLLATE "C",
  transaction_id xid8 DEFAULT pg_current_xact_id(),
  due_at timestamptz NOT NULL,
  added int NOT NULL, -- how many deliveries, though counting stops at 100
  PRIMARY KEY (endpoint_id, transaction_id)
) WITH (vacuum_truncate = false);

CREATE TABLE webhook_events (
  id text COLLATE "C" PRIMARY KEY,
  created_at timestamptz NOT NULL,
  tenant text COLLATE "C" NOT NULL,
  event_type text COLLATE "C" NOT NULL,
  idempotency_key text COLLATE "C",
  ordering_key text COLLATE "C",
  only_endpoint_id text COLLATE "C",
  traceparent text,
  payload text NOT NULL -- not jsonb, which reorders keys, rewrites numbers and refuses \u0000
);
CREATE UNIQUE INDEX ON webhook_events (idempotency_key, tenant) WHERE idempotency_key IS NOT NULL;
CREATE INDEX ON webhook_events (tenant, id COLLATE "POSIX");
CREATE INDEX ON webhook_events (event_type, id COLLATE "POSIX");

DO $$ BEGIN
  ALTER TABLE webhook_events ALTER payload SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL; -- this server was built without it
END $$;

CREATE SEQUENCE delivery_positions;

-- A partition for each status: the pending one is the queue, and stays small however long the history grows.
CREATE TABLE webhook_deliveries (
  created_at timestamptz NOT NULL,
  updated_at timestamptz NOT NULL,
  next_attempt_at timestamptz,
  -- When the claim may take it: later than next_attempt_at while a workflow's timer has the first say, null while it
  -- waits behind another of its ordering key, and 'epoch' when it goes first and past an open breaker.
  due_at timestamptz,
  delivered_at timestamptz,
  position bigint, -- with ordering_key, on ordered endpoints only
  attempt_count int NOT NULL DEFAULT 0,
  last_status int,
  weight int NOT NULL, -- the worker slots that its payload takes
  id text COLLATE "C" NOT NULL,
  event_id text COLLATE "C" NOT NULL,
  endpoint_id text COLLATE "C" NOT NULL,
  tenant text COLLATE "C" NOT NULL,
  event_type text COLLATE "C" NOT NULL,
  kind text NOT NULL,
  status text COLLATE "C" NOT NULL DEFAULT 'pending',
  failure_reason text,
  last_error text,
  replay_of text,
  workflow_id text,
  ordering_key text COLLATE "C"
) PARTITION BY LIST (status);
CREATE TABLE pending_deliveries PARTITION OF webhook_deliveries (PRIMARY KEY (id)) FOR VALUES IN ('pending')
  WITH (vacuum_truncate = false, autovacuum_vacuum_scale_factor = 0.05);
CREATE TABLE delivered_deliveries PARTITION OF webhook_deliveries (PRIMARY KEY (id)) FOR VALUES IN ('delivered');
CREATE TABLE failed_deliveries PARTITION OF webhook_deliveries (PRIMARY KEY (id)) FOR VALUES IN ('failed');
CREATE INDEX ON webhook_deliveries (event_id, id COLLATE "POSIX");
CREATE INDEX ON webhook_deliveries (endpoint_id, id COLLATE "POSIX");
CREATE INDEX ON webhook_deliveries (tenant, id COLLATE "POSIX");
CREATE INDEX ON webhook_deliveries (event_type, id COLLATE "POSIX");
CREATE INDEX ON pending_deliveries (endpoint_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX ON pending_deliveries (endpoint_id, ordering_key, position) WHERE ordering_key IS NOT NULL;

-- The right to make one attempt.
CREATE TABLE leases (
  expires_at timestamptz NOT NULL,
  weight int NOT NULL,
  offered boolean NOT NULL DEFAULT false, -- given up unused, for whichever worker runs its workflow
  endpoint_id text COLLATE "C",
  delivery_id text COLLATE "C",
  token text NOT NULL,
  workflow_id text NOT NULL,
  ordering_key text COLLATE "C",
  PRIMARY KEY (endpoint_id, delivery_id)
) WITH (vacuum_truncate = false);

CREATE TABLE webhook_attempts (
  started_at timestamptz NOT NULL,
  number int,
  duration_ms int NOT NULL,
  status_code int,
  delivery_id text COLLATE "C",
  url text NOT NULL,
  error text,
  error_code text,
  response_excerpt text,
  PRIMARY KEY (delivery_id, number)
);

-- Events that ran out of attempts, and that the endpoint's next success replays.
CREATE TABLE owed_events (
  endpoint_id text COLLATE "C",
  event_id text COLLATE "C",
  delivery_id text COLLATE "C" NOT NULL,
  probes int NOT NULL DEFAULT 0,
  PRIMARY KEY (endpoint_id, event_id)
);

-- Counts for each five minutes. The tenant '' is the sum of all; shards keep workers off each other's rows.
CREATE TABLE traffic (
  tenant text COLLATE "C",
  start timestamptz,
  shard int,
  delivered bigint NOT NULL,
  failed bigint NOT NULL,
  failed_attempts bigint NOT NULL,
  response_ms float8 NOT NULL,
  latency_ms float8 NOT NULL,
  PRIMARY KEY (tenant, start, shard)
) WITH (fillfactor = 70);
CREATE INDEX ON traffic (start);

CREATE TABLE api_keys (
  id text COLLATE "C" PRIMARY KEY,
  key_hash text COLLATE "C" NOT NULL UNIQUE,
  role text NOT NULL,
  tenant text COLLATE "C",
  description text,
  expires_at timestamptz,
  created_at timestamptz NOT NULL
);
CREATE INDEX ON api_keys (tenant, id COLLATE "POSIX");
CREATE INDEX ON api_keys (expires_at);

CREATE TABLE event_types (
  name text COLLATE "C" PRIMARY KEY,
  description text NOT NULL,
  example text NOT NULL,
  updated_at timestamptz NOT NULL
);

CREATE TABLE audit_log (
  id text COLLATE "C" PRIMARY KEY,
  tenant text COLLATE "C",
  actor text NOT NULL,
  action text NOT NULL,
  subject text COLLATE "C" NOT NULL,
  fields text[] NOT NULL DEFAULT '{}',
  created_at timestamptz NOT NULL
);
CREATE INDEX ON audit_log (tenant, id COLLATE "POSIX");
CREATE INDEX ON audit_log (subject, id COLLATE "POSIX");

-- Tenants whose history up to a moment is being erased, in steps.
CREATE TABLE erasures (tenant text COLLATE "C" PRIMARY KEY, up_to timestamptz NOT NULL);

CREATE TYPE new_event AS (
  event_type text,
  payload text,
  tenant text,
  idempotency_key text,
  ordering_key text,
  traceparent text,
  only_endpoint_id text,
  origin text -- null for the application's events, else 'test' or 'system'
);

CREATE TYPE new_delivery AS (
  event_id text,
  endpoint_id text,
  tenant text,
  event_type text,
  weight int,
  ordering_key text, -- null unless the endpoint is ordered
  kind text,
  replay_of text,
  created_at timestamptz
);
