# Goes beside alerts.yaml, where the controller runs. No alert names a replica, so none restarts with the leader.
groups:
  - name: podfence-controller
    rules:
      - alert: PodfenceNodeUnguarded
        expr: max by (node) (podfence_node_hold_expired{job="podfence-controller"})
        labels: {severity: critical}
        annotations:
          summary: The new node {{ $labels.node }} now takes pods, although its agent has never been ready.
          runbook_url: docs/runbook.md#podfencenodeunguarded

      # The range bridges a change of leader.
      - alert: PodfenceClusterFinding
        expr: |
          count by (check) (
            max by (check, namespace, name) (
              max_over_time(podfence_findings{job="podfence-controller", severity=~"high|critical"}[2m])
            )
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} object(s) open a way out of a namespace: {{ $labels.check }}."
          runbook_url: docs/runbook.md#podfenceclusterfinding

      - alert: PodfenceControllerDown
        expr: |
          absent(
            podfence_controller_leader{job="podfence-controller"} == 1
              and on (instance) podfence_webhooks_current{job="podfence-controller"} == 1
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The podfence controller has no leader, or its webhooks do not trust it. The guard is unaffected.
          runbook_url: docs/runbook.md#podfencecontrollerdown

      - alert: PodfenceAuditIncomplete
        expr: |
          max(podfence_audit_errors{job="podfence-controller"}) > 0
            or max(podfence_audit_overdue_seconds{job="podfence-controller"}) > 120
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The cluster's findings are stale, or leave out what the controller could not read.
          runbook_url: docs/runbook.md#podfenceauditincomplete

      - alert: PodfenceAwsDiscoveryFailing
        expr: time() - min(podfence_aws_discovery_answered_timestamp_seconds{job="podfence-controller"}) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: AWS is not telling the controller the cluster's node roles.
          runbook_url: docs/runbook.md#podfenceawsdiscoveryfailing
