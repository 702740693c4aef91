{{- if .Values.controller.enabled }}
{{- $nodes := .Values.newNodes }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-controller") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
  {{- with .Values.controller.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-controller") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podfence-controller]
    verbs: [list, watch, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podfence-controller]
    verbs: [list, watch, create, patch]
  {{- if or $nodes.hold $nodes.removeStartupTaint }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [podfence]
    verbs: [list, watch]
  {{- end }}
  {{- if $nodes.hold }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfence]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfence-guarded-nodes]
    verbs: [list, watch, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-controller") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podfence-controller}
subjects:
  - {kind: ServiceAccount, name: podfence-controller, namespace: {{ .Release.Namespace }}}
{{- if or .Values.controller.findings.enabled $nodes.hold $nodes.removeStartupTaint }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-controller") | nindent 2 }}
rules:
  {{- if or $nodes.hold $nodes.removeStartupTaint }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch{{ if $nodes.removeStartupTaint }}, patch{{ end }}]
  {{- end }}
  {{- if $nodes.hold }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [podfence-new-nodes]
    verbs: [list, watch, patch]
  {{- end }}
  {{- if .Values.controller.findings.enabled }}
  - apiGroups: [""]
    resources: [namespaces, nodes, resourcequotas, limitranges]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfence, aws-auth]
    verbs: [list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    verbs: [list]
  - apiGroups: [external-secrets.io]
    resources: [clustersecretstores, secretstores, externalsecrets]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods, podtemplates, replicationcontrollers]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [replicasets, deployments, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-controller") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podfence-controller}
subjects:
  - {kind: ServiceAccount, name: podfence-controller, namespace: {{ .Release.Namespace }}}
{{- end }}
{{- end }}
