# The gauges come from every dispatcher alike, so each rule takes their max.
groups:
  - name: pawl
    rules:
      - alert: PawlNoDispatcher
        expr: absent(pawl_drives)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No dispatcher reports, so commands wait and the other alerts are blind.
          remedy: Check that a dispatcher runs, is scraped, and reaches Postgres.

      - alert: PawlDependencyDown
        expr: min by (dependency) (pawl_dependency_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A service cannot reach {{ $labels.dependency }}.
          remedy: Nothing is lost meanwhile. The services go on by themselves once it is back.

      - alert: PawlDriveBlocked
        expr: max(pawl_drives{phase="blocked"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A drive is blocked until a person acts.
          remedy: Run pawl health, which names it and gives the command.

      - alert: PawlWorkersBehind
        expr: max by (role) (pawl_slot_wait_seconds) > 30
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Due {{ $labels.role }} wait over 30 seconds for a worker.
          remedy: Start or add workers that have this role.

      - alert: PawlCommandStuck
        expr: max(pawl_oldest_pending_command_age_seconds) > 60
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A command has been pending for minutes.
          remedy: Read the dispatcher's log.

      - alert: PawlDriveStalled
        expr: max by (phase) (pawl_drives{phase=~"degraded|backpressure"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'A drive has been in the phase {{ $labels.phase }} for 15 minutes.'
          remedy: Run pawl health, which names the cause.

      - alert: PawlLagGrowing
        expr: max(pawl_max_lag_events) > 10000 and max(deriv(pawl_max_lag_events[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A drive is over 10,000 events behind, and falling further.
          remedy: Run pawl status to find it, then look at its destination's pace.

      - alert: PawlItemsUncertain
        expr: max(pawl_ledger_items{state="uncertain"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An at-most-once write has an unknown outcome, and holds its record.
          remedy: Run pawl health, look in the destination, then replay or discard it.

      - alert: PawlItemsDying
        expr: max(pawl_ledger_items{state="dead"}) > max(min_over_time(pawl_ledger_items{state="dead"}[15m]))
        labels: { severity: warning }
        annotations:
          summary: Items have been refused for good in the last 15 minutes.
          remedy: Run pawl health, correct the cause, then replay them.

      - alert: PawlItemsUnresolved
        expr: max(pawl_oldest_unresolved_age_seconds) > 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An item has been unresolved for over an hour.
          remedy: Run pawl status to find the automation, and pawl ledger for the cause.

      - alert: PawlRunsFailing
        expr: sum(increase(pawl_runs_finished_total{status="failed"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A workflow run has failed in the last 15 minutes.
          remedy: Run pawl workflow list, correct the cause, then resume it.
