{{- if .Values.uninstallHook.enabled }}
{{- $hook := dict "root" . "name" "podfence-uninstall" "component" "uninstall" "hook" "post-delete" -}}
{{- $args := list "uninstall" "--cluster" "--keep-objects" "--namespace" .Release.Namespace -}}
{{- $args = concat $args (list "--image" (include "podfence.image" .) "--bpffs" .Values.hostPaths.bpffs) -}}
{{- range .Values.imagePullSecrets }}{{ $args = concat $args (list "--image-pull-secret" .name) }}{{ end -}}
{{ include "podfence.account" $hook }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: {{ .Release.Namespace }}
  {{- include "podfence.accountMetadata" $hook | nindent 2 }}
rules:
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [podfence], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, create, delete, deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "podfence.accountMetadata" $hook | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
---
# After a failure it stays, for its log names the nodes that were not cleaned.
apiVersion: batch/v1
kind: Job
metadata:
  name: podfence-uninstall
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "podfence.labels" (list . "uninstall") | nindent 4 }}
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        {{- include "podfence.selectorLabels" "uninstall" | nindent 8 }}
    spec:
      {{- include "podfence.commandPod" (dict "root" . "account" $hook.name "args" $args) | nindent 6 }}
{{- end }}
