# Example Prometheus rules, for a scrape job named `hookwright`. Tune the thresholds to your traffic.
# Every process reports the same queue gauges, so those are read with max().
groups:
  - name: hookwright
    rules:
      - alert: HookwrightDown
        expr: up{job="hookwright"} == 0 or absent(up{job="hookwright"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A Hookwright process cannot be scraped. Check that it runs, and that Prometheus has the operator's key.

      - alert: HookwrightDatabaseDown
        expr: hookwright_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot reach Postgres, so it accepts and delivers nothing.'

      - alert: HookwrightApiErrors
        expr: >
          sum(rate(hookwright_http_request_duration_seconds_count{status=~"5..", route!="/readyz"}[5m]))
          / sum(rate(hookwright_http_request_duration_seconds_count{route!~"/healthz|/readyz|/metrics"}[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of API requests fail. See the log.'

      - alert: HookwrightNotDelivering
        expr: max(hookwright_oldest_due_seconds) > 120 unless sum(rate(hookwright_attempts_total[2m])) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Deliveries are due and no worker is sending. Run `hookwright doctor`.

      - alert: HookwrightDeliveriesLate
        expr: max(hookwright_oldest_due_seconds) > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A delivery has been due for {{ $value | humanizeDuration }}. Check its endpoint's limits, or add workers.

      - alert: HookwrightAttemptsPutOff
        expr: sum by (cause) (rate(hookwright_attempts_put_off_total[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "Attempts are put off by a fault on Hookwright's side: {{ $labels.cause }}. The workers' log says more."

      - alert: HookwrightMostAttemptsFail
        expr: >
          sum(rate(hookwright_attempts_total{result=~"dns|connection|timeout|tls"}[10m]))
          / sum(rate(hookwright_attempts_total[10m])) > 0.5
          and on () max(hookwright_failing_endpoints) >= 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Most attempts get no answer, at several endpoints. Check the workers' DNS and firewall.

      # 80% of the default HOOKWRIGHT_MAX_IN_FLIGHT.
      - alert: HookwrightWorkerBusy
        expr: hookwright_worker_slots_used > 3280
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} is running out of slots. Add workers, or raise HOOKWRIGHT_MAX_IN_FLIGHT.'

      - alert: HookwrightLongTransaction
        expr: max(hookwright_oldest_transaction_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A transaction has been open for {{ $value | humanizeDuration }}, which slows claims. Find it in pg_stat_activity.
