{{- if .Values.verify.schedule }}
{{- $scheduled := dict "root" . "name" "podfence-verify" "component" "verify" "output" "json" -}}
{{ include "podfence.verifyRights" $scheduled }}
---
# The alert PodfenceVerifyFailed reads this name, and needs each run to end.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: podfence-verify
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "podfence.labels" (list . "verify") | nindent 4 }}
spec:
  schedule: {{ .Values.verify.schedule | quote }}
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # A second try could hide a leak that comes and goes.
      backoffLimit: 0
      activeDeadlineSeconds: 3000
      template:
        metadata:
          labels:
            {{- include "podfence.selectorLabels" "verify" | nindent 12 }}
        spec:
          {{- include "podfence.verifyPod" $scheduled | nindent 10 }}
{{- end }}
