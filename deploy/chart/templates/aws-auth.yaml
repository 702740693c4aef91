{{- define "podfence.awsAuthArgs" -}}
{{- with .Values.awsAuth }}
{{- if .enabled -}}
- --aws-auth
{{- if .warnOnly }}
- --aws-auth-warn-only
{{- end }}
{{- range .requiredRoles }}
- {{ printf "--aws-required-role=%s" . | quote }}
{{- end }}
{{- range .rejectedRoles }}
- {{ printf "--aws-rejected-role=%s" . | quote }}
{{- end }}
{{- if .clusterName }}
- --aws-cluster={{ .clusterName }}
- --aws-region={{ required "awsAuth.clusterName needs awsAuth.region" .region }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- if .Values.awsAuth.enabled }}
{{- if not .Values.controller.enabled }}
{{- fail "awsAuth.enabled needs controller.enabled" }}
{{- end }}
{{- if semverCompare "<1.28.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "awsAuth.enabled needs Kubernetes 1.28: before it, a webhook cannot match one ConfigMap by name" }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-aws-auth") | nindent 2 }}
webhooks:
  - name: aws-auth.podfence.internal
    {{- include "podfence.webhookClient" . | nindent 4 }}
    failurePolicy: {{ .Values.awsAuth.warnOnly | ternary "Ignore" "Fail" }}
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE, DELETE]
    # The API server keeps this label; nobody can remove it.
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: kube-system}
    matchConditions:
      # The request itself has no name when a whole collection is deleted.
      - name: aws-auth
        expression: request.name == 'aws-auth' || (oldObject != null && oldObject.metadata.name == 'aws-auth')
      # A new node group must be able to join when no node is left to run the controller.
      - name: not-eks
        expression: "!(request.userInfo.username in ['eks:node-manager', 'eks:fargate-manager'])"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-aws-auth") | nindent 2 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [podfence-aws-auth]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-aws-auth") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podfence-aws-auth}
subjects:
  - {kind: ServiceAccount, name: podfence-controller, namespace: {{ .Release.Namespace }}}
{{- if .Values.awsAuth.clusterName }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-aws-auth") | nindent 2 }}
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [aws-auth]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-aws-auth") | nindent 2 }}
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podfence-aws-auth}
subjects:
  - {kind: ServiceAccount, name: podfence-controller, namespace: {{ .Release.Namespace }}}
{{- end }}
{{- end }}
