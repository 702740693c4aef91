{{- if .Values.controller.enabled }}
{{- $labels := include "podfence.labels" (list . "metrics") | fromYaml }}
{{- with .Values.monitoring.podMonitor }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: podfence-controller
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- merge (dict) .labels $labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "podfence.selectorLabels" "controller" | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .interval }}
      honorLabels: true
      {{- if not $.Values.metrics.open }}
      authorization:
        credentials:
          name: {{ include "podfence.metricsSecret" $ | quote }}
          key: token
      {{- end }}
      relabelings:
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
        - {action: replace, targetLabel: job, replacement: podfence-controller}
        - {action: labeldrop, regex: namespace|pod|container}
{{- end }}{{ end }}

{{- with .Values.monitoring.prometheusRule }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: podfence-controller
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- merge (dict) .labels $labels | toYaml | nindent 4 }}
spec:
  {{- $.Files.Get "files/controller-alerts.yaml" | replace "docs/runbook.md" .runbookUrl | fromYaml | toYaml | nindent 2 }}
{{- end }}{{ end }}
{{- end }}
