apiVersion: v1
kind: ConfigMap
metadata:
  name: podfence
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "podfence.labels" (list . "agent") | nindent 4 }}
data:
  policy.yaml: |
    {{- pick .Values "mode" "observe" "exempt" "neverExempt" "destinations" | toYaml | nindent 4 }}
