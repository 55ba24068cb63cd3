-- Ending leases, many at a time. A report counts only while its lease stands, so a repeated call changes nothing.

-- Tells an endpoint's health what its attempts did, in order. That goes row by row, so it passes over what leaves no
-- trace: a success at a healthy endpoint, and an ordinary failure that a success in the same call follows.
CREATE OR REPLACE FUNCTION note_results(tried webhook_deliveries[], unhealthy text[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  result record;
  target webhook_endpoints;
BEGIN
  FOR result IN
    WITH results AS (
      SELECT ordinality AS place, endpoint_id, status, kind, last_status,
        max(ordinality) FILTER (WHERE status = 'delivered') OVER endpoint AS last_success,
        count(*) FILTER (WHERE status = 'delivered') OVER endpoint AS successes
      FROM unnest(tried) WITH ORDINALITY WINDOW endpoint AS (PARTITION BY endpoint_id)
    ), marked AS (
      SELECT *, status = 'failed' OR last_status = 410 OR asks_to_slow_down(last_status) AS has_effect FROM results
    )
    SELECT * FROM (SELECT *, bool_or(has_effect) OVER (PARTITION BY endpoint_id) AS any_effect FROM marked) m
    WHERE CASE WHEN status = 'delivered' THEN place = last_success AND (any_effect OR endpoint_id = ANY (unhealthy))
      ELSE kind <> 'test' AND (has_effect OR place > coalesce(last_success, 0)) END
    ORDER BY place
  LOOP
    SELECT * INTO target FROM webhook_endpoints WHERE id = result.endpoint_id;
    IF result.status = 'delivered' THEN
      PERFORM note_success(target, result.successes);
    ELSIF target.deleted_at IS NULL THEN
      PERFORM note_failure(target, tried[result.place]);
    END IF;
  END LOOP;
END $$;

-- `given` is a list of LeaseReport, which src/store/leases.ts describes. Returns the deliveries whose state their
-- report did not decide: nothing was sent, the lease was gone, or the delivery had ended.
CREATE OR REPLACE FUNCTION record_attempts(given json) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  -- A timer that is this late has lost its workflow, and the claim takes over.
  timer_grace CONSTANT interval := '5 seconds';
  moment timestamptz := clock();
  reports lease_report[] := ARRAY(SELECT r FROM json_populate_recordset(NULL::lease_report, given) r);
  ids text[] := ARRAY(SELECT delivery_id FROM unnest(reports));
  endpoints text[] := ARRAY(SELECT DISTINCT endpoint_id FROM unnest(reports));
  with_failures text[] := ARRAY(
    SELECT DISTINCT endpoint_id FROM unnest(reports) WHERE error_code IS NOT NULL OR number IS NULL);
  unhealthy text[];
  noteworthy webhook_deliveries[];
  undecided text[];
BEGIN
  PERFORM lock_endpoints(endpoints);
  unhealthy := ARRAY(SELECT endpoint_id FROM endpoint_states
    WHERE endpoint_id = ANY (endpoints) AND coalesce(slowed_to > 0, failing_since IS NOT NULL));

  WITH ended_leases AS (
    DELETE FROM leases l USING unnest(reports) WITH ORDINALITY r
    WHERE l.endpoint_id = ANY (endpoints) AND l.delivery_id = r.delivery_id AND l.token = r.token
    RETURNING r.*
  ), tried AS (
    UPDATE webhook_deliveries d SET attempt_count = r.number, last_status = r.status_code, last_error = r.error,
      workflow_id = r.workflow_id, updated_at = moment,
      status = CASE
        WHEN r.error_code IS NULL THEN 'delivered' WHEN r.retry_seconds IS NULL THEN 'failed' ELSE 'pending' END,
      delivered_at = CASE WHEN r.error_code IS NULL THEN moment END,
      failure_reason = CASE WHEN r.error_code IS NOT NULL AND r.retry_seconds IS NULL THEN 'exhausted' END,
      next_attempt_at = moment + r.retry_seconds * interval '1 second',
      -- A delivery's own workflow has its id, and times the retry.
      due_at = moment + r.retry_seconds * interval '1 second'
        + CASE r.workflow_id WHEN d.id THEN timer_grace ELSE '0' END
    FROM ended_leases r
    WHERE d.status = 'pending' AND d.id = ANY (ids) AND d.id = r.delivery_id AND r.number IS NOT NULL
    RETURNING d AS delivery, d.tenant, d.status, d.created_at, d.ordering_key, r.*
  ), tried_too_late AS (
    -- An attempt that was in flight when its delivery was cancelled still joins the history.
    UPDATE failed_deliveries d SET attempt_count = r.number, last_status = r.status_code, last_error = r.error,
      workflow_id = r.workflow_id
    FROM ended_leases r
    WHERE d.id = ANY (ARRAY(SELECT delivery_id FROM ended_leases EXCEPT SELECT delivery_id FROM tried))
      AND d.id = r.delivery_id AND r.number IS NOT NULL
    RETURNING r.*
  ), logged AS (
    INSERT INTO webhook_attempts (delivery_id, number, url, started_at, duration_ms, status_code, error, error_code,
      response_excerpt, workflow_id, run_id)
    SELECT delivery_id, number, url, to_timestamp(started_ms / 1000), duration_ms, status_code, error, error_code,
      response_excerpt, workflow_id, run_id
    FROM ended_leases
    WHERE delivery_id IN (SELECT delivery_id FROM tried UNION ALL SELECT delivery_id FROM tried_too_late)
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
  SELECT array_agg(t.delivery ORDER BY ordinality)
      FILTER (WHERE t.endpoint_id = ANY (with_failures || unhealthy) OR t.ordering_key IS NOT NULL),
    CASE WHEN count(*) = cardinality(ids) THEN '{}'
      ELSE ARRAY(SELECT unnest(ids) EXCEPT SELECT delivery_id FROM tried) END
  INTO noteworthy, undecided FROM tried t;

  UPDATE endpoint_states SET next_at = moment
  WHERE endpoint_id = ANY (endpoints) AND (waiting OR endpoint_id = ANY (with_failures))
    AND coalesce(next_at > moment, false);

  IF noteworthy IS NOT NULL THEN
    PERFORM release_next(endpoint_id, ordering_key) FROM unnest(noteworthy)
    WHERE ordering_key IS NOT NULL AND status <> 'pending';
    PERFORM note_results(noteworthy, unhealthy) WHERE with_failures || unhealthy <> '{}';
  END IF;
  RETURN undecided;
END $$;
