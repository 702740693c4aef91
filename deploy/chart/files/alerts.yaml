# A rule file for Prometheus. Denials are the guard at work, so no alert is about them.
# The rules that read kube_* series need kube-state-metrics.
groups:
  - name: podfence
    rules:
      - alert: PodfenceNotEnforcing
        expr: |
          max by (node) (podfence_enforcing{job="podfence"}) == 0
            unless on (node) podfence_policy_info{job="podfence", mode=~"observe|disabled"}
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Pods on {{ $labels.node }} may reach the metadata service, although the policy says enforce.
          runbook_url: docs/runbook.md#podfencenotenforcing

      # Virtual nodes report no kernel.
      - alert: PodfenceAgentMissing
        expr: |
          max by (node) (up{job="podfence"}) == 0
            or
          max by (node) (kube_node_info{os_image!~"Windows.*", kernel_version!="", node!~"fargate-.*"})
            unless on (node) up{job="podfence"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No podfence agent answers on {{ $labels.node }}.
          runbook_url: docs/runbook.md#podfenceagentmissing

      - alert: PodfenceAbsent
        expr: absent(up{job="podfence"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus finds no podfence agent at all.
          runbook_url: docs/runbook.md#podfenceabsent

      # No run has succeeded since the latest began. One in progress neither raises the alert nor clears it.
      - alert: PodfenceVerifyFailed
        expr: |
          max by (namespace, cronjob) (kube_cronjob_status_last_schedule_time{cronjob="podfence-verify"})
            unless
          (
            max by (namespace, cronjob) (kube_cronjob_status_last_successful_time{cronjob="podfence-verify"})
              >=
            max by (namespace, cronjob) (kube_cronjob_status_last_schedule_time{cronjob="podfence-verify"})
          )
            unless
          (
            max by (namespace, cronjob) (kube_cronjob_status_active{cronjob="podfence-verify"}) > 0
              unless on (namespace, cronjob) ALERTS{alertname="PodfenceVerifyFailed"}
          )
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The scheduled podfence verify could not prove the guard on every node.
          runbook_url: docs/runbook.md#podfenceverifyfailed

      - alert: PodfenceNotReady
        expr: |
          max by (node) (podfence_ready{job="podfence"}) == 0
            and on (node) podfence_policy_info{job="podfence", mode=~"observe|disabled"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} is not as the policy says, so what it observes is incomplete."
          runbook_url: docs/runbook.md#podfencenotready

      - alert: PodfencePolicyInvalid
        expr: count(podfence_policy_valid{job="podfence"} == 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The policy file is refused on {{ $value }} node(s), which keep the last good one.
          runbook_url: docs/runbook.md#podfencepolicyinvalid

      - alert: PodfencePolicyDiffers
        expr: count(count by (hash) (podfence_policy_info{job="podfence"})) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The nodes run {{ $value }} different policies.
          runbook_url: docs/runbook.md#podfencepolicydiffers

      - alert: PodfenceRanUnguarded
        expr: count by (node) (podfence_unguarded_seconds{job="podfence"})
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} pod(s) ran on {{ $labels.node }} before the guard did."
          runbook_url: docs/runbook.md#podfenceranunguarded

      - alert: PodfenceGuardContested
        expr: sum by (node) (increase(podfence_repairs_total{job="podfence"}[30m])) > 5
        labels: {severity: warning}
        annotations:
          summary: Something on {{ $labels.node }} keeps removing the guard or getting ahead of it.
          runbook_url: docs/runbook.md#podfenceguardcontested

      - alert: PodfenceCrossChecksStale
        expr: min by (node) (podfence_api_synced{job="podfence"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The agent on {{ $labels.node }} is out of touch with the API server. The guard is unaffected.
          runbook_url: docs/runbook.md#podfencecrosschecksstale
