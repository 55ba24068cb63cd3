-- The tables of a home-made sender that can answer the same list filters as Hookwright.
CREATE TABLE endpoints (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  tenant text NOT NULL,
  url text NOT NULL,
  secret text NOT NULL,
  event_types text[] NOT NULL DEFAULT '{*}',
  active boolean NOT NULL DEFAULT true,
  ordered boolean NOT NULL
);
CREATE INDEX ON endpoints (tenant);

CREATE TABLE events (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  tenant text NOT NULL,
  event_type text NOT NULL,
  payload text NOT NULL
);
CREATE INDEX ON events (tenant, id);
CREATE INDEX ON events (event_type, id);

DO $$ BEGIN
  ALTER TABLE events ALTER payload SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL; -- this server was built without it
END $$;

CREATE TABLE deliveries (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  event_id bigint NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  delivered_at timestamptz,
  endpoint_id int NOT NULL,
  attempt_count int NOT NULL DEFAULT 0,
  last_status int,
  tenant text NOT NULL,
  event_type text NOT NULL,
  status text NOT NULL DEFAULT 'pending'
);
CREATE INDEX ON deliveries (event_id);
CREATE INDEX ON deliveries (endpoint_id, id);
CREATE INDEX ON deliveries (tenant, id);
CREATE INDEX ON deliveries (event_type, id);
CREATE INDEX ON deliveries (status, id) WHERE status <> 'delivered';

CREATE TABLE attempts (
  delivery_id bigint,
  started_at timestamptz NOT NULL,
  number int,
  duration_ms int NOT NULL,
  status_code int,
  response_excerpt text,
  PRIMARY KEY (delivery_id, number)
);
