{{- with .Values.monitoring.podMonitor }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: podfence
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- merge (dict) .labels (include "podfence.labels" (list $ "metrics") | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "podfence.selectorLabels" "agent" | nindent 6 }}
  podMetricsEndpoints:
    - path: /metrics
      interval: {{ .interval }}
      honorLabels: true
      {{- if not $.Values.metrics.open }}
      authorization:
        credentials:
          name: {{ include "podfence.metricsSecret" $ | quote }}
          key: token
      {{- end }}
      relabelings:
        {{- /* The plain configuration's rules, in the operator's spelling. */}}
        {{- $plain := $.Files.Get "files/scrape-config.yaml" | replace ":9754" (printf ":%v" $.Values.metrics.port) }}
        {{- $plain = $plain | replace "source_labels" "sourceLabels" | replace "target_label" "targetLabel" | fromYaml }}
        {{- range (first $plain.scrape_configs).relabel_configs }}
        - {{ merge . (dict "action" "replace") | toYaml | indent 10 | trim }}
        {{- end }}
        - {action: replace, targetLabel: job, replacement: podfence}
        # The operator's own would name the agent on series that name no tenant.
        - {action: labeldrop, regex: namespace|pod|container}
{{- end }}{{ end }}

{{- with .Values.monitoring.prometheusRule }}{{ if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: podfence
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- merge (dict) .labels (include "podfence.labels" (list $ "metrics") | fromYaml) | toYaml | nindent 4 }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | replace "docs/runbook.md" .runbookUrl | fromYaml | toYaml | nindent 2 }}
{{- end }}{{ end }}

{{- with .Values.monitoring.dashboard }}{{ if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: podfence-dashboard
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- merge (dict) .labels (include "podfence.labels" (list $ "metrics") | fromYaml) | toYaml | nindent 4 }}
data:
  podfence.json: {{ $.Files.Get "files/dashboard.json" | fromJson | toJson | quote }}
{{- end }}{{ end }}
