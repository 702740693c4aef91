{{- $test := dict "root" . "name" "podfence-verify-test" "component" "verify" "hook" "test" "output" "table" -}}
{{ include "podfence.verifyRights" $test }}
---
# It stays for its log, and has no rights once the test has ended.
apiVersion: v1
kind: Pod
metadata:
  name: podfence-verify-test
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "podfence.labels" (list . "verify") | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "podfence.verifyPod" $test | nindent 2 }}
