-- What can happen to deliveries apart from an attempt.

-- One event's deliveries to one endpoint.
CREATE OR REPLACE FUNCTION deliveries_of(event text, endpoint text)
RETURNS SETOF webhook_deliveries LANGUAGE sql STABLE AS $$
  SELECT * FROM (SELECT * FROM webhook_deliveries WHERE event_id = event OFFSET 0) d WHERE d.endpoint_id = endpoint
$$;

-- The deliveries of an endpoint that are due within a span and not in flight, soonest first.
CREATE OR REPLACE FUNCTION due_deliveries(endpoint text, earliest timestamptz, latest timestamptz, max_rows bigint)
RETURNS SETOF pending_deliveries LANGUAGE sql STABLE AS $$
  SELECT * FROM hookwright.pending_deliveries d
  WHERE d.endpoint_id = endpoint AND d.due_at BETWEEN earliest AND latest
    AND NOT EXISTS (SELECT FROM hookwright.leases WHERE endpoint_id = endpoint AND delivery_id = d.id OFFSET 0)
  ORDER BY d.due_at LIMIT max_rows
$$;

CREATE OR REPLACE FUNCTION waits_in_line(endpoint text, key text, place bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT position FROM pending_deliveries
    WHERE endpoint_id = endpoint AND ordering_key = key AND position < place
    ORDER BY position DESC LIMIT 1) IS NOT NULL;
END $$;

CREATE OR REPLACE FUNCTION needs_sending(event text, endpoint text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN NOT EXISTS (SELECT FROM deliveries_of(event, endpoint)
    WHERE status <> 'failed' OR failure_reason = 'cancelled');
END $$;

-- Queues a delivery's event again. The lock on the event keeps it from being erased meanwhile.
CREATE OR REPLACE FUNCTION resend(delivery text, kind text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN (enqueue(ARRAY(
    SELECT (d.event_id, d.endpoint_id, d.tenant, d.event_type, d.weight,
      (SELECT coalesce(e.ordering_key, '') FROM webhook_endpoints WHERE id = d.endpoint_id AND ordered),
      resend.kind, d.id, clock())::new_delivery
    FROM webhook_deliveries d, LATERAL (SELECT ordering_key FROM webhook_events WHERE id = d.event_id FOR KEY SHARE) e
    WHERE d.id = delivery)))[1];
END $$;

-- Lets the head of an ordering key go, once the delivery before it has ended.
CREATE OR REPLACE FUNCTION release_next(endpoint text, key text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock();
  head pending_deliveries;
BEGIN
  SELECT * INTO head FROM pending_deliveries WHERE endpoint_id = endpoint AND ordering_key = key
    ORDER BY position LIMIT 1;
  IF FOUND AND head.due_at IS NULL THEN
    UPDATE pending_deliveries SET due_at = greatest(next_attempt_at, moment) WHERE id = head.id;
    PERFORM wake_endpoint(endpoint, moment);
  END IF;
END $$;

-- Returns how many of the deliveries were still pending. The caller has locked their endpoints.
CREATE OR REPLACE FUNCTION fail_deliveries(ids text[], reason text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  ended record;
  total int := 0;
BEGIN
  FOR ended IN
    WITH failed AS (
      UPDATE webhook_deliveries
      SET status = 'failed', failure_reason = reason, next_attempt_at = NULL, due_at = NULL, updated_at = clock()
      WHERE status = 'pending' AND id = ANY (ids) RETURNING endpoint_id, ordering_key
    )
    SELECT endpoint_id, ordering_key, count(*) FROM failed GROUP BY 1, 2
  LOOP
    total := total + ended.count;
    PERFORM release_next(ended.endpoint_id, ended.ordering_key), wake_endpoint(ended.endpoint_id);
  END LOOP;
  RETURN total;
END $$;

-- One step of failing what a deleted endpoint still has pending. The claim takes the later steps.
CREATE OR REPLACE FUNCTION abandon_pending(endpoint text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM fail_deliveries(
    ARRAY(SELECT id FROM pending_deliveries WHERE endpoint_id = endpoint ORDER BY id COLLATE "POSIX" LIMIT 500),
    'endpoint_deleted');
END $$;

CREATE OR REPLACE FUNCTION probe_now(endpoint text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE endpoint_states SET probe_at = clock(), probe_owed_until = greatest(probe_owed_until, clock()),
    next_at = least(next_at, clock())
  WHERE endpoint_id = endpoint AND failing_since IS NOT NULL;
END $$;

-- Locks an endpoint and tells whether it takes new deliveries.
CREATE OR REPLACE FUNCTION lock_if_active(endpoint text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lock_endpoints(ARRAY[endpoint]);
  RETURN (SELECT active FROM webhook_endpoints WHERE id = endpoint);
END $$;

CREATE OR REPLACE FUNCTION replay_delivery(delivery text, endpoint text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  IF NOT lock_if_active(endpoint) THEN
    RETURN NULL;
  END IF;
  PERFORM probe_now(endpoint);
  RETURN resend(delivery,
    (SELECT CASE kind WHEN 'test' THEN 'test' ELSE 'replay' END FROM webhook_deliveries WHERE id = delivery));
END $$;

CREATE OR REPLACE FUNCTION retry_now(delivery text, endpoint text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lock_endpoints(ARRAY[endpoint]);
  UPDATE pending_deliveries SET next_attempt_at = clock(), due_at = 'epoch', updated_at = clock() WHERE id = delivery;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM wake_endpoint(endpoint, 'epoch'), probe_now(endpoint);
  RETURN true;
END $$;

CREATE OR REPLACE FUNCTION cancel_delivery(delivery text, endpoint text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lock_endpoints(ARRAY[endpoint]);
  RETURN fail_deliveries(ARRAY[delivery], 'cancelled') > 0;
END $$;

CREATE OR REPLACE FUNCTION send_test(endpoint text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  owner text := (SELECT tenant FROM webhook_endpoints WHERE id = endpoint);
  sent record;
  ids text[];
BEGIN
  IF NOT lock_if_active(endpoint) THEN
    RETURN NULL;
  END IF;
  SELECT * INTO sent FROM publish_events(ARRAY[('webhook.test',
    '{"type":"webhook.test","message":"This is a test event from Hookwright."}',
    owner, NULL, NULL, NULL, endpoint, 'test')::new_event]);
  ids := enqueue(ARRAY[
    (sent.event_id, endpoint, owner, 'webhook.test', 1, NULL, 'test', NULL, sent.published_at)::new_delivery]);
  PERFORM probe_now(endpoint);
  RETURN json_build_object('id', sent.event_id, 'event_type', 'webhook.test', 'created_at', rfc3339(sent.published_at),
    'deliveries', json_build_array(json_build_object('id', ids[1], 'endpoint_id', endpoint)));
END $$;

-- One step of a recovery: looks at the next events after `after`, and says where it stopped (null at the end).
CREATE OR REPLACE FUNCTION recover_step(endpoint text, after text, before text, OUT queued int, OUT stopped_at text)
LANGUAGE plpgsql AS $$
DECLARE
  target webhook_endpoints;
  ids text[];
  moment timestamptz := clock();
BEGIN
  PERFORM lock_endpoints(ARRAY[endpoint]);
  SELECT * INTO target FROM webhook_endpoints WHERE id = endpoint;
  ids := ARRAY(SELECT id FROM webhook_events
    WHERE tenant = target.tenant AND id COLLATE "POSIX" < before
      AND id COLLATE "POSIX" > greatest(after, first_id_at('evt', target.created_at))
    ORDER BY id COLLATE "POSIX" LIMIT 500);
  stopped_at := ids[500];
  queued := coalesce(cardinality(enqueue(ARRAY(
    SELECT (e.id, endpoint, e.tenant, e.event_type, weight_of(e.payload),
      CASE WHEN m.ordered THEN coalesce(e.ordering_key, '') END, 'replay',
      (SELECT max(id) FROM deliveries_of(e.id, endpoint)),
      moment + row_number() OVER (ORDER BY e.id) * interval '1 microsecond')::new_delivery
    FROM (SELECT * FROM webhook_events WHERE id = ANY (ids) FOR KEY SHARE SKIP LOCKED) e,
      matching_endpoints(e.tenant, e.event_type, e.payload, endpoint) m
    WHERE coalesce(e.only_endpoint_id, endpoint) = endpoint AND needs_sending(e.id, endpoint)
      AND NOT EXISTS (SELECT FROM deliveries_of(e.id, endpoint) WHERE kind = 'test' OFFSET 0)
    ORDER BY e.id))), 0);
  PERFORM probe_now(endpoint) WHERE queued > 0;
END $$;
