{{- if and .Values.controller.enabled .Values.newNodes.hold }}
# The controller records here each node whose agent has been ready.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-guarded-nodes") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
{{- if eq .Values.mode "enforce" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-new-nodes") | nindent 2 }}
webhooks:
  - name: new-nodes.podfence.internal
    {{- include "podfence.webhookClient" . | nindent 4 }}
    # While the controller is down, pods are scheduled as if it did not exist.
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods, pods/binding, bindings]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ list "kube-system" .Release.Namespace | uniq | toJson }}
    {{- if semverCompare ">=1.28.0-0" .Capabilities.KubeVersion.Version }}
    matchConditions:
      - name: names-a-node
        expression: request.kind.kind == 'Binding' || has(object.spec.nodeName)
    {{- end }}
{{- end }}
{{- end }}
