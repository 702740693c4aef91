{{/* Names are fixed, since a node has one guard and a cluster one release. */}}

{{- define "podfence.image" -}}
{{- if .Values.image.digest -}}
{{ .Values.image.repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end }}

{{/* A container's image and pull policy. */}}
{{- define "podfence.containerImage" -}}
image: {{ include "podfence.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* A pod's imagePullSecrets key. */}}
{{- define "podfence.pullSecrets" -}}
imagePullSecrets: {{ .Values.imagePullSecrets | default list | toJson }}
{{- end }}

{{/* Takes a component's name: include "podfence.selectorLabels" "agent". */}}
{{- define "podfence.selectorLabels" -}}
app.kubernetes.io/name: podfence
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* Takes the root and a component's name: include "podfence.labels" (list . "agent"). */}}
{{- define "podfence.labels" -}}
{{- $root := first . -}}
{{ include "podfence.selectorLabels" (last .) }}
app.kubernetes.io/instance: {{ $root.Release.Name | quote }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* The Secret whose key `token` opens /metrics and /status. */}}
{{- define "podfence.metricsSecret" -}}
{{ .Values.metrics.existingSecret | default "podfence-metrics" }}
{{- end }}

{{/* Items of a container's env that lead to the API server's own address, if one is given. */}}
{{- define "podfence.apiServerEnv" -}}
{{- if .Values.apiServer.host -}}
- {name: KUBERNETES_SERVICE_HOST, value: {{ .Values.apiServer.host | quote }}}
- {name: KUBERNETES_SERVICE_PORT, value: {{ .Values.apiServer.port | quote }}}
{{- end -}}
{{- end }}

{{/* What the pod's agent and the boot unit's must agree on. YAML reads a bare on or off as a boolean. */}}
{{- define "podfence.guardArgs" -}}
- --cloud={{ .Values.cloud }}
- --metadata-proxy={{ .Values.metadataProxy | toString | replace "true" "on" | replace "false" "off" }}
{{- end }}

{{/* Without this, mounts below a read-only one stay writable, as on hosts with hybrid cgroups. */}}
{{- define "podfence.readOnlyTree" -}}
readOnly: true
{{- if semverCompare ">=1.31.0-0" .Capabilities.KubeVersion.Version }}, recursiveReadOnly: IfPossible{{ end }}
{{- end }}
