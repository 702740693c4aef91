{{/* The name and labels of one of the controller's objects: include "podfence.controllerMetadata" (list . NAME). */}}
{{- define "podfence.controllerMetadata" -}}
name: {{ last . }}
labels:
  {{- include "podfence.labels" (list (first .) "controller") | nindent 2 }}
{{- end }}

{{/* The keys of a webhook that lead to the controller. Its leader adds the path and the CA bundle. */}}
{{- define "podfence.webhookClient" -}}
admissionReviewVersions: [v1]
clientConfig:
  service: {namespace: {{ .Release.Namespace }}, name: podfence-controller, port: 443}
{{- end }}
