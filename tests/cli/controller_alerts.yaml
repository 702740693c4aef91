# For `promtool test rules`; controller_chart.bats runs it.
rule_files: [../../deploy/chart/files/controller-alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a held node and a lesser finding raise nothing
    interval: 1m
    input_series:
      - {series: 'podfence_controller_leader{job="podfence-controller", instance="a"}', values: 1x30}
      - {series: 'podfence_controller_leader{job="podfence-controller", instance="b"}', values: 0x30}
      - {series: 'podfence_webhooks_current{job="podfence-controller", instance="a"}', values: 1x30}
      - {series: 'podfence_audit_errors{job="podfence-controller", instance="a"}', values: 0x30}
      - {series: 'podfence_audit_overdue_seconds{job="podfence-controller", instance="a"}', values: 1x30}
      - {series: 'podfence_node_held{job="podfence-controller", node="new"}', values: 1x30}
      - {series: 'podfence_findings{job="podfence-controller", check="x", severity="medium"}', values: 1x30}
      - {series: 'podfence_findings{job="podfence", check="x", severity="critical"}', values: 1x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}

  - name: an expired hold alerts once for both replicas, and a finding's alert outlasts its leader
    interval: 1m
    input_series:
      - {series: 'podfence_node_hold_expired{job="podfence-controller", instance="a", node="n"}', values: 1x10}
      - {series: 'podfence_node_hold_expired{job="podfence-controller", instance="b", node="n"}', values: 1x10}
      - {series: 'podfence_findings{job="podfence-controller", instance="a", check="x", severity="high"}', values: 1x3 stale}
      - {series: 'podfence_findings{job="podfence-controller", instance="b", check="x", severity="high"}', values: _x5 1x5}
    promql_expr_test:
      - expr: count by (alertname, node, check) (ALERTS{alertstate="firing", alertname!~".*Down"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="PodfenceNodeUnguarded", node="n"}', value: 1}
          - {labels: '{alertname="PodfenceClusterFinding", check="x"}', value: 1}

  - name: a leader that the webhooks do not trust, and an audit that has stopped
    interval: 1m
    input_series:
      - {series: 'podfence_controller_leader{job="podfence-controller", instance="a"}', values: 1x30}
      - {series: 'podfence_webhooks_current{job="podfence-controller", instance="a"}', values: 0x30}
      - {series: 'podfence_audit_overdue_seconds{job="podfence-controller", instance="a"}', values: 0+60x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="PodfenceControllerDown"}', value: 1}
          - {labels: '{alertname="PodfenceAuditIncomplete"}', value: 1}

  - name: AWS answers for ten minutes, and then no more
    interval: 1m
    input_series:
      - {series: 'podfence_aws_discovery_answered_timestamp_seconds{job="podfence-controller"}', values: 0+60x10 600x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertname=~".*Aws.*"}', eval_time: 14m, exp_samples: []}
      - expr: count(ALERTS{alertname="PodfenceAwsDiscoveryFailing", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{}', value: 1}]
