{{- /* A random value would differ at each rendering, so the cluster fills in the token of an account that
       has no rights. */}}
{{- if not (or .Values.metrics.open .Values.metrics.existingSecret) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfence-metrics
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "podfence.labels" (list . "metrics") | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: podfence-metrics
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "podfence.labels" (list . "metrics") | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: podfence-metrics
{{- end }}
