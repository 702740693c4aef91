# For `promtool test rules`; monitoring.bats runs it. Each case lists all that fires.
rule_files: [../../deploy/chart/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a healthy node that drops a great deal raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="podfence", node="a"}', values: 1x60}
      - {series: 'kube_node_info{node="a", kernel_version="6.1"}', values: 1x60}
      - {series: 'podfence_enforcing{job="podfence", node="a"}', values: 1x60}
      - {series: 'podfence_ready{job="podfence", node="a"}', values: 1x60}
      - {series: 'podfence_policy_valid{job="podfence", node="a"}', values: 1x60}
      - {series: 'podfence_policy_info{job="podfence", node="a", mode="enforce", hash="1"}', values: 1x60}
      - {series: 'podfence_api_synced{job="podfence", node="a", resource="pods"}', values: 1x60}
      - {series: 'podfence_repairs_total{job="podfence", node="a", layer="fence"}', values: 0x30 1x30}
      - {series: 'podfence_denied_total{job="podfence", node="a", namespace="t"}', values: 0+1000000x60}
      - {series: 'podfence_would_deny_total{job="podfence", node="a", namespace="u"}', values: 0+1000000x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 45m, exp_samples: []}

  - name: only a node that should enforce pages for not enforcing
    interval: 1m
    input_series:
      - {series: 'up{job="podfence", node="broken"}', values: 1x20}
      - {series: 'podfence_enforcing{job="podfence", node="broken"}', values: 1x4 0x15}
      - {series: 'podfence_policy_info{job="podfence", node="broken", mode="enforce"}', values: 1x20}
      - {series: 'podfence_enforcing{job="podfence", node="no-policy"}', values: 1x4 0x15}
      - {series: 'podfence_enforcing{job="podfence", node="blip"}', values: 1x4 0 1x15}
      - {series: 'podfence_enforcing{job="podfence", node="observing"}', values: 0x20}
      - {series: 'podfence_ready{job="podfence", node="observing"}', values: 0x20}
      - {series: 'podfence_policy_info{job="podfence", node="observing", mode="observe"}', values: 1x20}
    promql_expr_test:
      - expr: &firing count by (alertname, severity, node) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: []
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="PodfenceNotEnforcing", severity="critical", node="broken"}', value: 1}
          - {labels: '{alertname="PodfenceNotEnforcing", severity="critical", node="no-policy"}', value: 1}
          - {labels: '{alertname="PodfenceNotReady", severity="warning", node="observing"}', value: 1}

  - name: a dead agent and a Linux node with none page, and nodes that can have none do not
    interval: 1m
    input_series:
      - {series: 'up{job="podfence", node="dead"}', values: 0x10}
      - {series: 'up{job="podfence", node="restarted"}', values: 1x3 0x2 1x5}
      - {series: 'kube_node_info{node="dead", kernel_version="6.1"}', values: 1x10}
      - {series: 'kube_node_info{node="bare", kernel_version="6.1"}', values: 1x10}
      - {series: 'kube_node_info{node="win", kernel_version="10", os_image="Windows Server 2022"}', values: 1x10}
      - {series: 'kube_node_info{node="fargate-ip-10-0-0-1", kernel_version="5.10"}', values: 1x10}
      - {series: 'kube_node_info{node="virtual"}', values: 1x10}
    alert_rule_test:
      - alertname: PodfenceAgentMissing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, node: bare}
            exp_annotations:
              summary: No podfence agent answers on bare.
              runbook_url: docs/runbook.md#podfenceagentmissing
          - exp_labels: {severity: critical, node: dead}
            exp_annotations:
              summary: No podfence agent answers on dead.
              runbook_url: docs/runbook.md#podfenceagentmissing

  - name: no target at all pages
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="PodfenceAbsent", severity="critical"}', value: 1}]

  - name: verify passes slowly, fails twice, and passes again
    interval: 1m
    input_series:
      - {series: 'up{job="podfence", node="a"}', values: 1x40}
      - series: kube_cronjob_status_last_schedule_time{namespace="kube-system", cronjob="podfence-verify"}
        values: 0x9 600x9 1200x9 1800x9
      - series: kube_cronjob_status_active{namespace="kube-system", cronjob="podfence-verify"}
        values: 1x4 0x4 1x1 0x7 1x1 0x7 1x1 0x7
      - series: kube_cronjob_status_last_successful_time{namespace="kube-system", cronjob="podfence-verify"}
        values: _x5 300x26 1920x7
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - {expr: *firing, eval_time: 11m, exp_samples: []}
      - expr: *firing
        eval_time: 15m
        exp_samples: &failed [{labels: '{alertname="PodfenceVerifyFailed", severity="critical"}', value: 1}]
      - {expr: *firing, eval_time: 21m, exp_samples: *failed}
      - {expr: *firing, eval_time: 33m, exp_samples: []}

  - name: a verify that has never passed pages
    interval: 1m
    input_series:
      - {series: 'up{job="podfence", node="a"}', values: 1x10}
      - {series: 'kube_cronjob_status_last_schedule_time{cronjob="podfence-verify"}', values: 60x10}
      - {series: 'kube_cronjob_status_active{cronjob="podfence-verify"}', values: 1 0x9}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: *failed}

  - name: what leaves the guard on only warns
    interval: 1m
    input_series:
      - {series: 'up{job="podfence", node="a"}', values: 1x20}
      - {series: 'podfence_policy_valid{job="podfence", node="a"}', values: 0x20}
      - {series: 'podfence_policy_info{job="podfence", node="a", hash="1"}', values: 1x20}
      - {series: 'podfence_policy_info{job="podfence", node="b", hash="2"}', values: 1x20}
      - {series: 'podfence_unguarded_seconds{job="podfence", node="a", namespace="t", pod="p"}', values: 9x20}
      - {series: 'podfence_repairs_total{job="podfence", node="a", layer="fence"}', values: 0+1x20}
      - {series: 'podfence_api_synced{job="podfence", node="a", resource="pods"}', values: 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="PodfencePolicyInvalid", severity="warning"}', value: 1}
          - {labels: '{alertname="PodfencePolicyDiffers", severity="warning"}', value: 1}
          - {labels: '{alertname="PodfenceRanUnguarded", severity="warning", node="a"}', value: 1}
          - {labels: '{alertname="PodfenceGuardContested", severity="warning", node="a"}', value: 1}
          - {labels: '{alertname="PodfenceCrossChecksStale", severity="warning", node="a"}', value: 1}
