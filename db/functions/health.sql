-- Outages: an endpoint's health, its breaker and probes, and what it is owed. Callers have locked the endpoint.

CREATE OR REPLACE FUNCTION outage_limit() RETURNS interval LANGUAGE sql IMMUTABLE RETURN interval '120 hours';

CREATE OR REPLACE FUNCTION asks_to_slow_down(status_code int) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN status_code IN (429, 502, 504);

CREATE OR REPLACE FUNCTION note_success(target webhook_endpoints, successes bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  was endpoint_states;
  debt owed_events;
BEGIN
  SELECT * INTO was FROM endpoint_states WHERE endpoint_id = target.id;
  IF was.failing_since IS NULL AND was.slowed_to IS NULL THEN
    RETURN;
  END IF;
  UPDATE endpoint_states SET failing_since = NULL, failed_events = '{}', breaker_opened_at = NULL, probe_at = NULL,
    probe_owed_until = NULL, next_at = least(next_at, clock()),
    -- AIMD: concurrency grows back by one for each full round of successes, and halves in note_failure.
    slowed_to = CASE WHEN slowed_to < target.max_concurrency THEN sqrt(slowed_to ^ 2 + 2 * successes) END
  WHERE endpoint_id = target.id;

  -- The breaker holds the backlog as pending, so little is ever owed.
  FOR debt IN WITH repaid AS (DELETE FROM owed_events WHERE endpoint_id = target.id RETURNING *)
    SELECT * FROM repaid ORDER BY event_id
  LOOP
    PERFORM resend(debt.delivery_id, 'recovery') WHERE needs_sending(debt.event_id, target.id);
  END LOOP;
  PERFORM announce('endpoint.recovered', target, jsonb_build_object('failing_since', rfc3339(was.failing_since)))
  WHERE was.breaker_opened_at IS NOT NULL;
END $$;

CREATE OR REPLACE FUNCTION disable_endpoint(target webhook_endpoints, reason text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE webhook_endpoints SET active = false, disabled_reason = reason, version = version + 1, updated_at = clock()
  WHERE id = target.id AND active;
  IF FOUND THEN
    PERFORM audit(target.tenant, 'hookwright', 'endpoint.disabled', target.id, '{active}');
    PERFORM announce('endpoint.disabled', target, jsonb_build_object('disabled_reason', reason));
  END IF;
END $$;

-- `delivery` is as the failed attempt left it.
CREATE OR REPLACE FUNCTION note_failure(target webhook_endpoints, delivery webhook_deliveries)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  moment timestamptz := clock();
  state endpoint_states;
  owed boolean;
BEGIN
  SELECT * INTO state FROM endpoint_states WHERE endpoint_id = target.id;
  IF state.failing_since IS NULL THEN
    state.failing_since := moment;
    state.probe_gap := '30 seconds';
    state.probe_at := moment + state.probe_gap;
  END IF;

  IF asks_to_slow_down(delivery.last_status) THEN
    state.paced_until := greatest(state.paced_until,
      CASE WHEN state.slowed_to < 2 THEN moment + interval '1 second' END);
    state.slowed_to := greatest(1, least(state.slowed_to, target.max_concurrency) / 2);
  END IF;

  IF state.breaker_opened_at IS NULL AND delivery.event_id <> ALL (state.failed_events) THEN
    state.failed_events := state.failed_events || delivery.event_id;
    IF cardinality(state.failed_events) >= 10 THEN
      state.breaker_opened_at := moment;
      state.probe_gap := '30 seconds';
      state.probe_at := moment + state.probe_gap;
      PERFORM announce('endpoint.failing', target,
        jsonb_build_object('failing_since', rfc3339(state.failing_since), 'last_error', delivery.last_error));
    END IF;
  END IF;

  IF delivery.status = 'failed' THEN
    owed := target.auto_recover
      AND (SELECT count(*) FROM deliveries_of(delivery.event_id, target.id) WHERE kind = 'recovery') < 5
      AND NOT EXISTS (SELECT FROM deliveries_of(delivery.event_id, target.id)
        WHERE status = 'delivered' OR failure_reason = 'cancelled');
    IF owed THEN
      INSERT INTO owed_events VALUES (target.id, delivery.event_id, delivery.id) ON CONFLICT DO NOTHING;
    END IF;
    IF owed AND (delivery.kind <> 'probe' OR state.probe_owed_until IS NULL) THEN
      state.probe_owed_until := moment + outage_limit();
    END IF;
    PERFORM announce('delivery.failed', target, jsonb_build_object('delivery_id', delivery.id,
      'event_id', delivery.event_id,
      'event_type', delivery.event_type, 'attempt_count', delivery.attempt_count, 'last_status', delivery.last_status,
      'last_error', delivery.last_error, 'owed', owed))
    WHERE delivery.kind <> 'probe';
  END IF;

  UPDATE endpoint_states SET next_at = least(next_at, moment),
    (failing_since, failed_events, breaker_opened_at, probe_at, probe_gap, probe_owed_until, paced_until, slowed_to)
    = (state.failing_since, state.failed_events, state.breaker_opened_at, state.probe_at, state.probe_gap,
      state.probe_owed_until, state.paced_until, state.slowed_to)
  WHERE endpoint_id = target.id;

  IF delivery.last_status = 410 THEN
    PERFORM disable_endpoint(target, 'gone');
  ELSIF state.breaker_opened_at <= moment - outage_limit() THEN
    PERFORM disable_endpoint(target, 'failing');
  END IF;
END $$;

-- When to probe with something owed. Each failed event has a last turn after the five days, so a receiver that
-- came back in them is noticed even if it always refuses some.
CREATE OR REPLACE FUNCTION owed_probe_at(state endpoint_states) RETURNS timestamptz LANGUAGE sql STABLE
RETURN CASE WHEN (state).probe_at <= (state).probe_owed_until
  + greatest(1, cardinality((state).failed_events)) * interval '1 hour'
  THEN (state).probe_at END;

-- Picks or makes the one delivery that tries a failing endpoint.
CREATE OR REPLACE FUNCTION send_probe(state endpoint_states, moment timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  probe text;
  debt owed_events;
BEGIN
  IF state.breaker_opened_at IS NOT NULL THEN
    -- A tried delivery goes to the back of the queue, so the least-tried one is near its front.
    -- A test is no probe, as a receiver that works may refuse its type.
    SELECT id INTO probe FROM due_deliveries(state.endpoint_id, state.floor_at, moment, 200) d
    WHERE kind <> 'test' AND NOT waits_in_line(d.endpoint_id, d.ordering_key, d.position)
    ORDER BY due_at <> 'epoch', attempt_count, id LIMIT 1;
    UPDATE pending_deliveries SET due_at = 'epoch' WHERE id = probe;
  END IF;

  IF probe IS NULL AND owed_probe_at(state) IS NOT NULL AND (SELECT due_at FROM pending_deliveries
    WHERE endpoint_id = state.endpoint_id AND due_at >= state.floor_at ORDER BY due_at LIMIT 1) IS NULL THEN
    FOR debt IN SELECT * FROM owed_events WHERE endpoint_id = state.endpoint_id ORDER BY probes, event_id DESC LOOP
      probe := CASE WHEN needs_sending(debt.event_id, debt.endpoint_id) THEN resend(debt.delivery_id, 'probe') END;
      EXIT WHEN probe IS NOT NULL;
    END LOOP;
    -- To the back of the line. A plain count would give a newcomer every probe until it had caught up.
    UPDATE owed_events SET probes = 1 + (SELECT max(probes) FROM owed_events WHERE endpoint_id = debt.endpoint_id)
    WHERE endpoint_id = debt.endpoint_id AND event_id = debt.event_id;
    UPDATE endpoint_states SET probe_owed_until = NULL WHERE endpoint_id = state.endpoint_id AND probe IS NULL;
  END IF;

  UPDATE endpoint_states SET floor_at = 'epoch',
    probe_gap = least(probe_gap * 2, '1 hour'), probe_at = moment + least(probe_gap * 2, '1 hour')
  WHERE endpoint_id = state.endpoint_id AND probe IS NOT NULL;
END $$;
