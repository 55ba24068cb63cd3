-- Recording attempts, many at a time. One counts only while its lease stands, so a repeated call changes nothing.

CREATE TYPE attempt_report AS (
  delivery_id text,
  endpoint_id text,
  token text,
  number int,
  url text,
  started_ms float8,
  duration_ms int,
  status_code int,
  error text,
  error_code text, -- null on success
  response_excerpt text,
  retry_seconds float8, -- null when there is to be no other attempt
  timed boolean -- a workflow's timer will ask for the retry
);

-- Returns the deliveries whose report did not decide their state: the lease was gone, or the delivery had ended.
CREATE FUNCTION record_attempts(given json) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock();
  reports attempt_report[] := ARRAY(SELECT r FROM json_populate_recordset(NULL::attempt_report, given) r);
  endpoints text[] := ARRAY(SELECT DISTINCT endpoint_id FROM unnest(reports));
  ids text[] := ARRAY(SELECT delivery_id FROM unnest(reports));
  troubled text[];
  leased text[];
  applied int;
  eventful webhook_deliveries[];
  delivery webhook_deliveries;
  target webhook_endpoints;
  late attempt_report;
BEGIN
  PERFORM lock_endpoints(endpoints);
  -- Successes at healthy endpoints, the usual case, are done with in one statement. The rest go one by one after it.
  troubled := ARRAY(
    SELECT endpoint_id FROM endpoint_states
    WHERE endpoint_id = ANY (endpoints) AND coalesce(slowed_to > 0, failing_since IS NOT NULL)
    UNION SELECT endpoint_id FROM unnest(reports) WHERE error_code IS NOT NULL);

  WITH ended_leases AS (
    DELETE FROM leases l USING unnest(reports) WITH ORDINALITY r
    WHERE l.endpoint_id = ANY (endpoints) AND l.delivery_id = r.delivery_id AND l.token = r.token
    RETURNING r.*, l.workflow_id
  ), tried AS (
    UPDATE webhook_deliveries d SET attempt_count = r.number, last_status = r.status_code, last_error = r.error,
      workflow_id = r.workflow_id, updated_at = moment,
      status = CASE
        WHEN r.error_code IS NULL THEN 'delivered' WHEN r.retry_seconds IS NULL THEN 'failed' ELSE 'pending' END,
      delivered_at = CASE WHEN r.error_code IS NULL THEN moment END,
      failure_reason = CASE WHEN r.error_code IS NOT NULL AND r.retry_seconds IS NULL THEN 'exhausted' END,
      next_attempt_at = moment + r.retry_seconds * interval '1 second',
      -- A timer that is five seconds late has lost its workflow, and the dispatcher takes over.
      due_at = moment + (r.retry_seconds + CASE WHEN r.timed THEN 5 ELSE 0 END) * interval '1 second'
    FROM ended_leases r
    WHERE d.status = 'pending' AND d.id = ANY (ids) AND d.id = r.delivery_id
    RETURNING d AS delivery, d.tenant, d.status, d.created_at, d.ordering_key, r.*
  ), logged AS (
    INSERT INTO webhook_attempts
      (delivery_id, number, url, started_at, duration_ms, status_code, error, error_code, response_excerpt)
    SELECT delivery_id, number, url, to_timestamp(started_ms / 1000), duration_ms, status_code, error, error_code,
      response_excerpt
    FROM tried
  ), counted AS (
    INSERT INTO traffic AS t
    SELECT coalesce(tenant, ''), date_bin('5 minutes', moment, 'epoch'), pg_backend_pid() % 4,
      count(*) FILTER (WHERE status = 'delivered'), count(*) FILTER (WHERE status = 'failed'),
      count(error_code), sum(duration_ms),
      coalesce(sum(1000 * date_part('epoch', moment - created_at)) FILTER (WHERE status = 'delivered'), 0)
    FROM tried GROUP BY ROLLUP (tenant) HAVING count(*) > 0 ORDER BY 1
    ON CONFLICT (tenant, start, shard) DO UPDATE SET delivered = t.delivered + excluded.delivered,
      failed = t.failed + excluded.failed, failed_attempts = t.failed_attempts + excluded.failed_attempts,
      response_ms = t.response_ms + excluded.response_ms, latency_ms = t.latency_ms + excluded.latency_ms
  )
  SELECT (SELECT array_agg(delivery_id) FROM ended_leases), count(*),
    array_agg(t.delivery ORDER BY ordinality)
      FILTER (WHERE t.endpoint_id = ANY (troubled) OR t.ordering_key IS NOT NULL)
  INTO leased, applied, eventful FROM tried t;

  UPDATE endpoint_states SET next_at = moment
  WHERE endpoint_id = ANY (endpoints) AND waiting AND coalesce(next_at > moment, false);

  FOREACH delivery IN ARRAY coalesce(eventful, '{}') LOOP
    IF delivery.ordering_key IS NOT NULL AND delivery.status <> 'pending' THEN
      PERFORM release_next(delivery.endpoint_id, delivery.ordering_key);
    END IF;
    CONTINUE WHEN delivery.endpoint_id <> ALL (troubled);
    SELECT * INTO target FROM webhook_endpoints WHERE id = delivery.endpoint_id;
    IF delivery.status = 'delivered' THEN
      PERFORM note_success(target);
    ELSIF delivery.kind = 'test' OR target.deleted_at IS NOT NULL THEN
      PERFORM rouse(target.id);
    ELSE
      PERFORM note_failure(target, delivery);
    END IF;
  END LOOP;

  IF applied = cardinality(reports) THEN
    RETURN '{}';
  END IF;

  -- An attempt that was in flight when its delivery was cancelled still joins the history.
  FOR late IN SELECT * FROM unnest(reports) WHERE delivery_id = ANY (leased) LOOP
    UPDATE failed_deliveries SET attempt_count = late.number, last_status = late.status_code, last_error = late.error
    WHERE id = late.delivery_id AND attempt_count < late.number;
    INSERT INTO webhook_attempts
      (delivery_id, number, url, started_at, duration_ms, status_code, error, error_code, response_excerpt)
    SELECT late.delivery_id, late.number, late.url, to_timestamp(late.started_ms / 1000), late.duration_ms,
      late.status_code, late.error, late.error_code, late.response_excerpt WHERE FOUND;
  END LOOP;
  RETURN ARRAY(SELECT unnest(ids) EXCEPT SELECT id COLLATE "default" FROM webhook_deliveries
    WHERE id = ANY (leased) AND updated_at = moment);
END $$;
