/** The lock lets several processes start at once. */
export const CREATE_TABLES = `
  SELECT pg_advisory_xact_lock(hashtext('webhook_inbox'));
  CREATE TABLE IF NOT EXISTS webhook_inbox (
    source text NOT NULL,
    id text NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (source, id)
  );
  CREATE INDEX IF NOT EXISTS webhook_inbox_age ON webhook_inbox (source, received_at);
  CREATE TABLE IF NOT EXISTS webhook_versions (
    source text NOT NULL,
    resource text NOT NULL,
    version numeric NOT NULL,
    PRIMARY KEY (source, resource)
  )`;

/** A second copy waits here until the first one's transaction ends, and goes on only if that rolled back. */
export const RECORD_ID = 'INSERT INTO webhook_inbox (source, id) VALUES ($1, $2) ON CONFLICT DO NOTHING';

/** Also locks the resource's row, so that its updates run one at a time. */
export const ADVANCE_VERSION = `
  INSERT INTO webhook_versions AS stored (source, resource, version) VALUES ($1, $2, $3)
  ON CONFLICT (source, resource) DO UPDATE SET version = excluded.version WHERE stored.version <= excluded.version`;

export const PRUNE = `
  DELETE FROM webhook_inbox WHERE source = $1 AND id = ANY (ARRAY(
    SELECT id FROM webhook_inbox WHERE source = $1 AND received_at < now() - make_interval(days => $2)
    ORDER BY received_at LIMIT $3 FOR UPDATE SKIP LOCKED
  ))`;
