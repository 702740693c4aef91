{{/* The spec of a pod that runs one of podfence's commands against the API server, with no rights on its node.
     Takes a dict of root, account and args. */}}
{{- define "podfence.commandPod" -}}
serviceAccountName: {{ .account }}
restartPolicy: Never
enableServiceLinks: false
# Time to delete its own pods.
terminationGracePeriodSeconds: 60
{{ include "podfence.pullSecrets" .root }}
# Placed as the controller is. With the agent's tolerations, it could be put on a node that is down.
{{ pick .root.Values.controller "nodeSelector" "tolerations" | toYaml }}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
containers:
  - name: podfence
    {{- include "podfence.containerImage" .root | nindent 4 }}
    args: {{ toJson .args }}
    {{- with include "podfence.apiServerEnv" .root }}
    env:
      {{- . | nindent 6 }}
    {{- end }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
    resources:
      requests: {cpu: 10m, memory: 32Mi}
      limits: {memory: 256Mi}
    terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* Takes a dict of root, name, component and, for a hook, hook. A hook's rights end with it. */}}
{{- define "podfence.accountMetadata" -}}
name: {{ .name }}
labels:
  {{- include "podfence.labels" (list .root .component) | nindent 2 }}
{{- with .hook }}
annotations:
  helm.sh/hook: {{ . }}
  helm.sh/hook-weight: "{{ $.weight | default -1 }}"
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
{{- end }}
{{- end }}

{{/* A service account, bound to the Role and the ClusterRole of its name. Takes the same dict. */}}
{{- define "podfence.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ .root.Release.Namespace }}
  {{- include "podfence.accountMetadata" . | nindent 2 }}
{{- range list "Role" "ClusterRole" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}Binding
metadata:
  {{- if eq . "Role" }}
  namespace: {{ $.root.Release.Namespace }}
  {{- end }}
  {{- include "podfence.accountMetadata" $ | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ . }}, name: {{ $.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $.name }}, namespace: {{ $.root.Release.Namespace | quote }}}
{{- end }}
{{- end }}
