-- The one claim. It grants leases to first attempts and retries alike, and its cost does not depend on the backlog.

CREATE TYPE lease_grant AS (
  delivery_id text,
  event_id text,
  endpoint_id text,
  endpoint_version int,
  tenant text,
  event_type text,
  kind text,
  attempt_count int,
  weight int,
  timeout_seconds int,
  awaited boolean, -- other deliveries are waiting for this attempt to end
  backlog boolean
);

-- A lease outlasts its attempt's timeout by this much, to cover the start of a workflow and the record.
CREATE FUNCTION lease_margin() RETURNS interval LANGUAGE sql IMMUTABLE RETURN interval '10 seconds';

-- An endpoint has a backlog from when more deliveries than this are due and waiting, until none is.
CREATE FUNCTION backlog_size() RETURNS int LANGUAGE sql IMMUTABLE RETURN 50;

-- A workflow's timer has fired: its delivery rejoins the queue. Returns the endpoints concerned.
CREATE FUNCTION fire_timers(timers json, moment timestamptz) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  ids text[] := ARRAY(SELECT json_object_keys(timers));
  endpoints text[] := ARRAY(SELECT DISTINCT endpoint_id FROM pending_deliveries WHERE id = ANY (ids));
  fired record;
BEGIN
  PERFORM lock_endpoints(endpoints);
  FOR fired IN
    UPDATE pending_deliveries SET due_at = least(due_at, next_attempt_at, moment)
    WHERE id = ANY (ids) AND attempt_count = (timers ->> id)::int AND coalesce(due_at > 'epoch', false)
    RETURNING endpoint_id, due_at
  LOOP
    PERFORM rouse(fired.endpoint_id, fired.due_at);
  END LOOP;
  RETURN endpoints;
END $$;

-- Returns how many deliveries have joined a backlog.
CREATE FUNCTION fold_wakes(moment timestamptz) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  woken text[] := ARRAY(SELECT DISTINCT endpoint_id FROM wakes ORDER BY endpoint_id);
  joined int;
BEGIN
  IF woken = '{}' THEN
    RETURN 0;
  END IF;
  woken := ARRAY(SELECT endpoint_id FROM endpoint_states WHERE endpoint_id = ANY (woken) FOR NO KEY UPDATE SKIP LOCKED);
  WITH folded AS (
    DELETE FROM wakes WHERE endpoint_id = ANY (woken) RETURNING *
  ), news AS (
    SELECT w.*, s.backlogged, sum(w.added) OVER (PARTITION BY s.tenant_hash) AS added_to_tenant
    FROM endpoint_states s,
      (SELECT endpoint_id, min(due_at) AS due_at, sum(added) AS added FROM folded GROUP BY endpoint_id) w
    WHERE s.endpoint_id = ANY (woken) AND s.endpoint_id = w.endpoint_id
  ), roused AS (
    UPDATE endpoint_states s SET
      -- An endpoint with nothing waiting gets a second's head start on the others.
      next_at = least(s.next_at, least(n.due_at, moment) - CASE WHEN s.waiting THEN '0' ELSE interval '1 second' END),
      floor_at = least(s.floor_at, n.due_at),
      -- A flood may also be spread thinly over a tenant's endpoints.
      backlogged = s.backlogged OR n.added > backlog_size() OR n.added_to_tenant > 5 * backlog_size()
    FROM news n WHERE s.endpoint_id = ANY (woken) AND s.endpoint_id = n.endpoint_id
  )
  SELECT coalesce(sum(added), 0) INTO joined FROM news WHERE backlogged;
  RETURN joined;
END $$;

-- Endpoints stand in two lines, with a backlog and without. This locks those that have waited longest in one.
-- If more wait than fit, tenants that have none among them get half of the turns.
CREATE FUNCTION take_turns(backlog boolean, most int, moment timestamptz) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  longest text[];
  served int[];
  overlooked text[];
BEGIN
  SELECT array_agg(endpoint_id), array_agg(tenant_hash) INTO longest, served
  FROM (SELECT * FROM endpoint_states WHERE backlogged = backlog AND next_at <= moment
    ORDER BY next_at LIMIT most FOR NO KEY UPDATE SKIP LOCKED) s;
  IF longest IS NULL OR cardinality(longest) < most THEN
    RETURN longest;
  END IF;

  -- Steps from tenant to tenant through the index, round from a random start.
  WITH RECURSIVE walk (tenant_hash) AS (
    SELECT floor(random() * 2 ^ 32 - 2 ^ 31)::int
    UNION
    SELECT coalesce((
      SELECT s.tenant_hash FROM endpoint_states s
      WHERE s.backlogged = backlog AND s.tenant_hash > walk.tenant_hash AND s.next_at IS NOT NULL
      ORDER BY s.tenant_hash LIMIT 1
    ), -2147483648)
    FROM walk
  )
  SELECT array_agg(s.endpoint_id) INTO overlooked
  FROM (SELECT * FROM walk LIMIT 32) t, LATERAL (
    -- As a range, since with `=` the index on next_at alone could give this order.
    SELECT endpoint_id FROM endpoint_states
    WHERE backlogged = backlog AND tenant_hash BETWEEN t.tenant_hash AND t.tenant_hash AND next_at <= moment
    ORDER BY tenant_hash, next_at LIMIT 2 FOR NO KEY UPDATE SKIP LOCKED
  ) s
  WHERE t.tenant_hash <> ALL (served);
  RETURN (overlooked[1:floor(most / 2.0 + random())] || longest)[1:most];
END $$;

-- The work that deleted, ordered and failing endpoints need before a grant.
CREATE FUNCTION prepare_endpoints(ids text[], moment timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  special record;
BEGIN
  FOR special IN
    SELECT s AS state, s.endpoint_id, s.floor_at, e.deleted, e.ordered, e.active AND s.probe_at <= moment AS probe_due
    FROM endpoint_states s, LATERAL (SELECT deleted_at IS NOT NULL AS deleted, ordered, active
      FROM webhook_endpoints WHERE id = s.endpoint_id LIMIT 1) e
    WHERE s.endpoint_id = ANY (ids)
      AND (e.deleted OR s.probe_at <= moment OR e.ordered)
  LOOP
    IF special.deleted THEN
      PERFORM abandon_pending(special.endpoint_id);
    ELSIF special.ordered THEN
      -- Out of the queue until release_next, so that each is looked at once.
      UPDATE pending_deliveries SET due_at = NULL WHERE id = ANY (ARRAY(
        SELECT id FROM due_deliveries(special.endpoint_id, special.floor_at, moment, 500) d
        WHERE waits_in_line(d.endpoint_id, d.ordering_key, d.position)));
    END IF;
    PERFORM send_probe(special.state, moment) WHERE special.probe_due;
  END LOOP;
END $$;

-- Finds the backlogs that grew little by little.
CREATE FUNCTION note_backlogs(ids text[], moment timestamptz) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE endpoint_states s SET backlogged = true
  WHERE endpoint_id = ANY (ids) AND CASE WHEN NOT backlogged THEN
    (SELECT count(*) FROM due_deliveries(s.endpoint_id, s.floor_at, moment, backlog_size() + 1)) > backlog_size() END;
END $$;

-- Spaces requests so that no second holds more than the limit, though 50 ms of unused allowance may be made up.
CREATE FUNCTION pace_from(paced_until timestamptz, moment timestamptz) RETURNS timestamptz LANGUAGE sql STABLE
RETURN greatest(paced_until, moment - interval '50 milliseconds');

CREATE FUNCTION pace_seconds(rate_limit int) RETURNS float8 LANGUAGE sql IMMUTABLE RETURN 1.05::float8 / rate_limit;

-- `most` is how many leases the worker wants, `free` its free slots, and `held` the slots of each tenant there.
-- `most_backlog` and `most_retries`, unless null, are how many it wants of those kinds.
-- A tenant may hold three times what is left free, and an endpoint as much as its tenant has left,
-- so that however many of them hang, there is room for the others.
CREATE FUNCTION grant_leases(ids text[], moment timestamptz, lease_token text, batch_id text,
  most int, most_backlog int, most_retries int, free int, held jsonb)
RETURNS lease_grant[] LANGUAGE plpgsql AS $$
DECLARE
  grants lease_grant[];
BEGIN
  WITH turns AS (
    SELECT s.endpoint_id, s.floor_at, s.paced_until, s.slowed_to, s.breaker_opened_at, s.waiting, s.backlogged,
      e.*, flying.*,
      row_number() OVER tenant AS turn,
      count(*) OVER tenant AS tenant_endpoints,
      (3 * free - coalesce((held ->> e.tenant)::int, 0)) / 4 AS tenant_room
    FROM endpoint_states s,
      LATERAL (
        SELECT tenant, version, active, max_concurrency, rate_limit, timeout_seconds
        FROM webhook_endpoints WHERE id = s.endpoint_id LIMIT 1
      ) e,
      LATERAL (
        SELECT count(*) AS in_flight, coalesce(sum(weight), 0) AS slots,
          array_agg(ordering_key) FILTER (WHERE ordering_key IS NOT NULL) AS busy_keys
        FROM leases WHERE endpoint_id = s.endpoint_id
      ) flying
    WHERE s.endpoint_id = ANY (ids) AND e.active
    WINDOW tenant AS (PARTITION BY e.tenant ORDER BY flying.slots, s.next_at
      ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
  ),
  -- What each endpoint may have: its share of this worker's slots, and the requests that its own limits allow.
  shares AS MATERIALIZED (
    SELECT *, random() AS draw,
      least(
        1 + greatest(0, most - cardinality(ids)) / (SELECT count(DISTINCT tenant) FROM turns) / tenant_endpoints,
        CASE WHEN backlogged THEN ceil(most_backlog::real / count(*) FILTER (WHERE backlogged) OVER ()) END,
        1 + tenant_room / 2 / tenant_endpoints,
        (tenant_room - slots + 1) / 2
      ) AS share,
      least(
        least(max_concurrency, floor(slowed_to)) - in_flight,
        1 + floor(date_part('epoch', moment - pace_from(paced_until, moment)) / pace_seconds(rate_limit))
      ) AS allowed,
      CASE WHEN breaker_opened_at IS NULL THEN moment ELSE 'epoch' END AS due_by
    FROM turns WHERE turn <= tenant_room AND coalesce(paced_until <= moment, true)
  ),
  candidates AS (
    SELECT d.*, t.draw, t.version, t.timeout_seconds, t.waiting OR d.ordering_key IS NOT NULL AS awaited, t.backlogged
    FROM shares t, LATERAL (
      SELECT id, event_id, endpoint_id, tenant, event_type, kind, attempt_count, weight, ordering_key, position,
        sum(weight) OVER (ROWS UNBOUNDED PRECEDING) - weight AS weight_before
      FROM due_deliveries(t.endpoint_id, t.floor_at, t.due_by, greatest(0, least(t.share, t.allowed))::bigint)
    ) d
    WHERE d.weight_before < t.share AND (
      d.ordering_key IS NULL
      OR d.ordering_key <> ALL (coalesce(t.busy_keys, '{}'))
        AND NOT waits_in_line(d.endpoint_id, d.ordering_key, d.position))
  ),
  -- If they are too much in all, endpoints are drawn by lot.
  granted AS (
    SELECT * FROM (
      SELECT *, sum(weight) OVER lot - weight AS taken, count(*) FILTER (WHERE attempt_count > 0) OVER lot AS retries
      FROM candidates WINDOW lot AS (ORDER BY draw, weight_before ROWS UNBOUNDED PRECEDING)
    ) c
    WHERE taken < (free + 1) / 2 AND (attempt_count = 0 OR coalesce(retries <= most_retries, true))
  ),
  leased AS (
    INSERT INTO leases (endpoint_id, delivery_id, token, ordering_key, weight, workflow_id, expires_at)
    SELECT endpoint_id, id, lease_token, ordering_key, weight,
      coalesce(CASE WHEN attempt_count = 0 THEN batch_id END, id),
      moment + timeout_seconds * interval '1 second' + lease_margin()
    FROM granted
  )
  SELECT array_agg((id, event_id, endpoint_id, version, tenant, event_type, kind, attempt_count, weight,
    timeout_seconds, awaited, backlogged)::lease_grant)
  INTO grants FROM granted;
  RETURN grants;
END $$;

-- Sets when each endpoint next needs the claim. One with more to send goes to the back of the line.
CREATE FUNCTION reschedule_endpoints(ids text[], moment timestamptz, lease_token text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE endpoint_states s SET (next_at, floor_at, waiting, backlogged, paced_until) = (
    SELECT
      CASE
        WHEN e.deleted THEN CASE WHEN first.due_at IS NOT NULL THEN moment END
        WHEN NOT e.active THEN NULL
        WHEN first.due_at IS NULL THEN least(flying.expires_at, owed_probe_at(s))
        -- Only a lease's expiry needs a visit: a record that frees one rouses the endpoint itself.
        WHEN unleased.due_at IS NULL OR flying.count >= least(e.max_concurrency, floor(s.slowed_to))
          THEN greatest(moment, flying.expires_at)
        ELSE greatest(moment, least(flying.expires_at, greatest(unleased.due_at, paced.until,
          CASE WHEN s.breaker_opened_at IS NOT NULL AND unleased.due_at > 'epoch' THEN s.probe_at END)))
      END,
      first.due_at, unleased.due_at IS NOT NULL, s.backlogged AND (unleased.due_at <= moment) IS true, paced.until
    FROM
      (SELECT active, deleted_at IS NOT NULL AS deleted, max_concurrency, rate_limit
        FROM webhook_endpoints WHERE id = s.endpoint_id LIMIT 1) e,
      (SELECT count(*), count(*) FILTER (WHERE token = lease_token) AS new, min(expires_at) AS expires_at
        FROM leases WHERE endpoint_id = s.endpoint_id) flying,
      (SELECT (SELECT due_at FROM pending_deliveries WHERE endpoint_id = s.endpoint_id AND due_at >= s.floor_at
        ORDER BY due_at LIMIT 1) OFFSET 0) first,
      LATERAL (SELECT (
        SELECT due_at FROM due_deliveries(s.endpoint_id, first.due_at, 'infinity', 1)) OFFSET 0) unleased,
      LATERAL (SELECT coalesce(
        pace_from(s.paced_until, moment) + flying.new * pace_seconds(e.rate_limit) * interval '1 second',
        s.paced_until) AS until) paced)
  WHERE s.endpoint_id = ANY (ids);
END $$;

-- `timers` maps each delivery whose workflow has woken to the attempts that it has made.
-- With `batch_id`, first attempts are leased to that workflow. `turns` is the most endpoints to serve in each line.
CREATE FUNCTION claim(lease_token text, most int, free int, held jsonb DEFAULT '{}', timers json DEFAULT NULL,
  batch_id text DEFAULT NULL, turns int DEFAULT NULL, most_backlog int DEFAULT NULL, most_retries int DEFAULT NULL)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock();
  ids text[];
  joined int;
  grants lease_grant[];
BEGIN
  IF timers IS NOT NULL THEN
    ids := fire_timers(timers, moment);
  END IF;
  joined := fold_wakes(moment);
  ids := ids || take_turns(false, least(most, turns), moment)
    || take_turns(true, least(coalesce(most_backlog, most), turns), moment);

  IF ids <> '{}' THEN
    ids := ARRAY(SELECT DISTINCT unnest(ids));
    -- After a restart of Postgres, workers first get time to record what they sent while it was down.
    DELETE FROM leases WHERE endpoint_id = ANY (ids) AND expires_at <= moment
      AND moment > pg_postmaster_start_time() + interval '3 seconds';
    PERFORM prepare_endpoints(ids, moment);
    PERFORM note_backlogs(ids, moment);
    grants := grant_leases(ids, moment, lease_token, batch_id, most, most_backlog, most_retries, free, held);
    PERFORM reschedule_endpoints(ids, moment, lease_token);
  END IF;
  RETURN json_build_object('grants', coalesce(grants, '{}'), 'joined_backlogs', joined);
END $$;

-- Gives back leases that sent nothing, using no attempt.
CREATE FUNCTION release_leases(lease_token text, endpoints text[], deliveries text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lock_endpoints(endpoints);
  -- The concatenation keeps the index from being probed for every pair of endpoint and delivery.
  DELETE FROM leases
  WHERE endpoint_id = ANY (endpoints) AND token = lease_token AND delivery_id || '' = ANY (deliveries);
  PERFORM rouse(endpoint) FROM (SELECT DISTINCT unnest(endpoints)) e (endpoint);
END $$;

-- When a workflow could not start on the worker that claimed for it, that worker offers the leases, and the one that
-- runs the workflow adopts them. Either returns the leases that changed hands.
CREATE FUNCTION hand_over_leases(workflow text, lease_token text, offer boolean) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  grants json;
BEGIN
  PERFORM lock_endpoints(ARRAY(SELECT endpoint_id FROM leases WHERE workflow_id = workflow AND token = lease_token));
  WITH handed AS (
    UPDATE leases SET offered = offer
    WHERE workflow_id = workflow AND token = lease_token AND offered <> offer RETURNING *
  )
  SELECT json_build_object(
    'grants', coalesce(json_agg((d.id, d.event_id, d.endpoint_id, e.version, d.tenant, d.event_type, d.kind,
      d.attempt_count, d.weight, e.timeout_seconds, true, false)::lease_grant), '[]'),
    'age_ms', 1000 * max(e.timeout_seconds + date_part('epoch', clock() + lease_margin() - l.expires_at)))
  INTO grants
  FROM handed l, LATERAL (SELECT * FROM pending_deliveries WHERE id = l.delivery_id LIMIT 1) d,
    LATERAL (SELECT * FROM webhook_endpoints WHERE id = l.endpoint_id LIMIT 1) e;
  RETURN grants;
END $$;
