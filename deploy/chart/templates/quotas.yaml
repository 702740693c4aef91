{{- define "podfence.quotas.args" -}}
{{- with .Values.quotas }}{{ if .enabled -}}
- --quotas
- --quota-name={{ .budgetName }}
{{- range .requireParentOf }}
- {{ printf "--quota-require-parent=%s" . | quote }}
{{- end }}
{{- if .bufferPercent }}
- --quota-buffer-percent={{ .bufferPercent }}
{{- end }}
{{- with .bufferUntil }}
- --quota-buffer-until={{ . }}
{{- end }}
{{- end }}{{ end }}
{{- end }}

{{/* The keys that all of its webhooks share: include "podfence.quotas.webhook" (list . FAILURE_POLICY). */}}
{{- define "podfence.quotas.webhook" -}}
{{ include "podfence.webhookClient" (first .) }}
failurePolicy: {{ last . }}
timeoutSeconds: 15
sideEffects: NoneOnDryRun
{{- end }}

{{/* Keeps from the controller what cannot matter to a budget. */}}
{{- define "podfence.quotas.conditions" -}}
matchConditions:
  - name: is-the-budget
    expression: >-
      request.resource.resource != 'resourcequotas' ||
      (request.operation == 'DELETE' ? oldObject : object).metadata.name == {{ toJson .Values.quotas.budgetName }}
  - name: changes-the-spec
    expression: >-
      request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec
{{- end }}

{{- if .Values.quotas.enabled }}
{{- if not .Values.controller.enabled }}
{{- fail "quotas.enabled needs controller.enabled" }}
{{- end }}
{{- if semverCompare "<1.28.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "quotas.enabled needs Kubernetes 1.28 or later" }}
{{- end }}
{{- if ge (int .Values.quotas.bufferPercent) 100 }}
{{- fail "quotas.bufferPercent is the extra alone, from 0 to 99: 20 makes a pool 120% of its size" }}
{{- end }}
{{- $allocated := printf "%s-allocated" .Values.quotas.budgetName }}
# The controller records here what it has admitted and not yet seen stored.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-quota-reservations") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
---
# It owns the allocated quotas, which therefore go with it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-quotas") | nindent 2 }}
webhooks:
  {{- /* Each has a twin whose URL no user is ever shown, and which so proves that a call is the API server's. */}}
  {{- range $domain, $policy := dict "podfence.internal" "Fail" "voucher.podfence.internal" "Ignore" }}
  {{- $shared := include "podfence.quotas.webhook" (list $ $policy) }}
  - name: members.{{ $domain }}
    {{- $shared | nindent 4 }}
    {{- include "podfence.quotas.conditions" $ | nindent 4 }}
    namespaceSelector:
      matchExpressions:
        - {key: podfence/parent, operator: Exists}
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ list "kube-system" $.Release.Namespace | uniq | toJson }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/resize]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [persistentvolumeclaims, services]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], resources: [resourcequotas]}
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [namespaces]}
  # A root has no label. The controller gives this one the rules above, and the names of the roots.
  - name: roots.{{ $domain }}
    {{- $shared | nindent 4 }}
    {{- include "podfence.quotas.conditions" $ | nindent 4 }}
  - name: namespaces.{{ $domain }}
    {{- $shared | nindent 4 }}
    objectSelector:
      matchExpressions:
        - {key: podfence/parent, operator: Exists}
    matchConditions:
      - name: changes-the-parent
        expression: >-
          request.operation == 'CREATE' || ![object, oldObject].all(n, has(n.metadata.labels) &&
          'podfence/parent' in n.metadata.labels) ||
          object.metadata.labels['podfence/parent'] != oldObject.metadata.labels['podfence/parent']
    rules:
      # Both subresources can change labels.
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [namespaces, namespaces/status, namespaces/finalize]
  {{- with $.Values.quotas.requireParentOf }}
  - name: unlabelled.{{ $domain }}
    {{- $shared | nindent 4 }}
    objectSelector:
      matchExpressions:
        - {key: podfence/parent, operator: DoesNotExist}
    matchConditions:
      - name: is-in-a-named-group
        expression: {{ printf "has(request.userInfo.groups) && request.userInfo.groups.exists(g, g in %s)" (toJson .) | quote }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [namespaces]}
  {{- end }}
  # Objects of other kinds are counted by the API server, whose charge the controller can refuse.
  - name: counts.{{ $domain }}
    {{- $shared | nindent 4 }}
    objectSelector:
      matchExpressions:
        - {key: podfence/counts, operator: Exists}
    matchConditions:
      - name: is-a-charge
        expression: request.userInfo.username == 'system:apiserver' && request.name == {{ toJson $allocated }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [resourcequotas/status]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-quotas") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [namespaces, resourcequotas, pods, persistentvolumeclaims, services]
    verbs: [get, list, watch]
  # RBAC cannot limit a creation by name.
  - apiGroups: [""]
    resources: [resourcequotas, events]
    verbs: [create]
  - apiGroups: [""]
    resources: [resourcequotas]
    resourceNames: [{{ $allocated | quote }}]
    verbs: [update, patch, delete]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [podfence-quotas]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-quotas") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfence-quota-reservations]
    verbs: [patch]
{{- range list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}Binding
metadata:
  {{- include "podfence.controllerMetadata" (list $ "podfence-quotas") | nindent 2 }}
  {{- if eq . "Role" }}
  namespace: {{ $.Release.Namespace }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ . }}, name: podfence-quotas}
subjects:
  - {kind: ServiceAccount, name: podfence-controller, namespace: {{ $.Release.Namespace }}}
{{- end }}
{{- end }}
