# Prometheus alerts for callgate. Name this file under rule_files.
groups:
  - name: callgate
    rules:
      - alert: CallgateStoreDown
        expr: callgate_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its store, and refuses calls with limits or approvals."
      - alert: CallgateAuditLogDown
        expr: callgate_audit_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its audit log, and refuses calls. Check its disk."
      - alert: CallgateServerFailing
        expr: callgate_upstream_up == 0 and increase(callgate_upstream_failures_total[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.server }} does not answer {{ $labels.instance }}."
      - alert: CallgateReloadRefused
        expr: callgate_last_reload_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The files of {{ $labels.instance }} have a mistake, and it would not start again. Run callgate validate."
      - alert: CallgateCallsUncounted
        expr: increase(callgate_calls_uncounted_total[5m]) > 0
        for: 0m
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.server }} pass without their limits."
      - alert: CallgateManyRefusals
        expr: >
          sum by (server) (rate(callgate_calls_total{outcome="denied", shadow=""}[10m])) > 0.1
          and sum by (server) (rate(callgate_calls_total{outcome="denied", shadow=""}[10m]))
          / sum by (server) (rate(callgate_calls_total[10m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over half of the calls to {{ $labels.server }} are refused. See callgate audit show --outcome denied."
      - alert: CallgateApprovalsWaiting
        expr: max by (job) (callgate_approvals_pending) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "Requests have waited for a person for ten minutes. See callgate approvals list."
      - alert: CallgateAuthFailures
        expr: rate(callgate_auth_failures_total[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses more than one credential a second."
      - alert: CallgateShadowMode
        expr: callgate_shadow_mode == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "The policy of {{ $labels.server }} has been in shadow mode for a day, and stops nothing."
      - alert: CallgateSpansDropped
        expr: increase(callgate_spans_dropped_total[5m]) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} drops spans. Check the collector, or sample fewer."
