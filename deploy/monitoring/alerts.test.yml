# Each rule must stay quiet at first, and fire later.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series: [{ series: 'pawl_drives{phase="active"}', values: 1x9 stale }]
    alert_rule_test:
      - { alertname: PawlNoDispatcher, eval_time: 9m }
      - alertname: PawlNoDispatcher
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No dispatcher reports, so commands wait and the other alerts are blind.
              remedy: Check that a dispatcher runs, is scraped, and reaches Postgres.
  - interval: 1m
    input_series: [{ series: 'pawl_dependency_up{dependency="nats"}', values: 1 0 1 1 0x10 }]
    alert_rule_test:
      - { alertname: PawlDependencyDown, eval_time: 2m }
      - alertname: PawlDependencyDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, dependency: nats }
            exp_annotations:
              summary: A service cannot reach nats.
              remedy: Nothing is lost meanwhile. The services go on by themselves once it is back.
  - interval: 1m
    input_series: [{ series: 'pawl_drives{phase="blocked"}', values: 0x4 1x5 }]
    alert_rule_test:
      - { alertname: PawlDriveBlocked, eval_time: 4m }
      - alertname: PawlDriveBlocked
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: A drive is blocked until a person acts.
              remedy: Run pawl health, which names it and gives the command.
  - interval: 1m
    input_series: [{ series: 'pawl_slot_wait_seconds{role="runs"}', values: 0+10x20 }]
    alert_rule_test:
      - { alertname: PawlWorkersBehind, eval_time: 7m }
      - alertname: PawlWorkersBehind
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, role: runs }
            exp_annotations:
              summary: Due runs wait over 30 seconds for a worker.
              remedy: Start or add workers that have this role.
  - interval: 1m
    input_series: [{ series: 'pawl_oldest_pending_command_age_seconds', values: 0+60x10 }]
    alert_rule_test:
      - { alertname: PawlCommandStuck, eval_time: 2m }
      - alertname: PawlCommandStuck
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A command has been pending for minutes.
              remedy: Read the dispatcher's log.
  - interval: 1m
    input_series: [{ series: 'pawl_drives{phase="degraded"}', values: 1x10 0 1x20 }]
    alert_rule_test:
      - { alertname: PawlDriveStalled, eval_time: 20m }
      - alertname: PawlDriveStalled
        eval_time: 28m
        exp_alerts:
          - exp_labels: { severity: warning, phase: degraded }
            exp_annotations:
              summary: A drive has been in the phase degraded for 15 minutes.
              remedy: Run pawl health, which names the cause.
  - interval: 1m
    input_series: [{ series: 'pawl_max_lag_events', values: 900000-20000x30 300000+20000x40 }]
    alert_rule_test:
      - { alertname: PawlLagGrowing, eval_time: 25m }
      - alertname: PawlLagGrowing
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A drive is over 10,000 events behind, and falling further.
              remedy: Run pawl status to find it, then look at its destination's pace.
  - interval: 1m
    input_series: [{ series: 'pawl_ledger_items{state="uncertain"}', values: 0x4 1x10 }]
    alert_rule_test:
      - { alertname: PawlItemsUncertain, eval_time: 7m }
      - alertname: PawlItemsUncertain
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An at-most-once write has an unknown outcome, and holds its record.
              remedy: Run pawl health, look in the destination, then replay or discard it.
  - interval: 1m
    input_series: [{ series: 'pawl_ledger_items{state="dead"}', values: 5x30 6x5 }]
    alert_rule_test:
      - { alertname: PawlItemsDying, eval_time: 30m }
      - alertname: PawlItemsDying
        eval_time: 32m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Items have been refused for good in the last 15 minutes.
              remedy: Run pawl health, correct the cause, then replay them.
  - interval: 1m
    input_series: [{ series: 'pawl_oldest_unresolved_age_seconds', values: 0+60x80 }]
    alert_rule_test:
      - { alertname: PawlItemsUnresolved, eval_time: 60m }
      - alertname: PawlItemsUnresolved
        eval_time: 70m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An item has been unresolved for over an hour.
              remedy: Run pawl status to find the automation, and pawl ledger for the cause.
  - interval: 1m
    input_series: [{ series: 'pawl_runs_finished_total{status="failed"}', values: 0x30 1x5 }]
    alert_rule_test:
      - { alertname: PawlRunsFailing, eval_time: 30m }
      - alertname: PawlRunsFailing
        eval_time: 32m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A workflow run has failed in the last 15 minutes.
              remedy: Run pawl workflow list, correct the cause, then resume it.
