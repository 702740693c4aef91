{{/* Takes a dict of root, name and output. */}}
{{- define "podfence.verifyPod" -}}
{{- $args := list "verify" "--namespace" .root.Release.Namespace "--output" .output -}}
{{- if .root.Values.verify.allowUnsupported }}{{ $args = append $args "--allow-unsupported" }}{{ end -}}
{{ include "podfence.commandPod" (dict "root" .root "account" .name "args" $args) }}
{{- end }}

{{/* What `podfence verify` may do. Takes the dict of podfence.accountMetadata. */}}
{{- define "podfence.verifyRights" -}}
{{- $values := .root.Values -}}
{{- $secrets := list -}}
{{- if not $values.metrics.open }}{{ $secrets = append $secrets (include "podfence.metricsSecret" .root) }}{{ end -}}
{{- range $values.imagePullSecrets }}{{ $secrets = append $secrets .name }}{{ end -}}
{{ include "podfence.account" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: {{ .root.Release.Namespace }}
  {{- include "podfence.accountMetadata" . | nindent 2 }}
rules:
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [podfence], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [podfence], verbs: [get]}
  - {apiGroups: [""], resources: [pods/proxy], verbs: [get]}
  {{- with $secrets }}
  - {apiGroups: [""], resources: [secrets], resourceNames: {{ toJson . }}, verbs: [get]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "podfence.accountMetadata" . | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [serviceaccounts], resourceNames: [default], verbs: [get]}
  {{- if $values.imagePullSecrets }}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  {{- end }}
{{- if semverCompare ">=1.30.0-0" .root.Capabilities.KubeVersion.Version }}
{{- $first := merge (dict "weight" -2) . }}
---
# RBAC cannot say which pods. Any pod in an exempt namespace would be a way to the node's credentials.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "podfence.accountMetadata" $first | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods, namespaces, secrets], operations: [CREATE, DELETE]}
  matchConditions:
    - name: verify
      expression: request.userInfo.username == "system:serviceaccount:{{ .root.Release.Namespace }}:{{ .name }}"
  variables:
    - name: target
      expression: 'request.operation == "CREATE" ? object : oldObject'
    - name: createsPod
      expression: request.operation == "CREATE" && request.resource.resource == "pods"
  validations:
    - message: podfence verify may touch only what is named podfence-verify-*
      expression: variables.target.metadata.name.matches("^(podfence-verify|verify-podfence)-[0-9a-f]{6}(-|$)")
    - message: podfence verify may create only Secrets for pulling images
      expression: request.resource.resource != "secrets" || variables.target.type.startsWith("kubernetes.io/docker")
    - message: podfence verify may run only podfence probe
      expression: >-
        !variables.createsPod || !has(object.spec.initContainers) && object.spec.containers.all(c,
          (c.image + "@").startsWith({{ printf "%s@" (include "podfence.image" .root) | toJson }}) &&
          !has(c.command) && has(c.args) && c.args[0] == "probe" && !has(c.lifecycle) &&
          !has(c.livenessProbe) && !has(c.readinessProbe) && !has(c.startupProbe))
    - message: podfence verify may run only pods with no privileges, volumes or secrets
      expression: >-
        !variables.createsPod || !has(object.spec.volumes) &&
        !has(object.spec.hostPID) && !has(object.spec.hostIPC) && object.spec.containers.all(c,
          !has(c.envFrom) && !has(c.ports) && (!has(c.env) || c.env.all(e, !has(e.valueFrom))) &&
          c.securityContext.readOnlyRootFilesystem && !c.securityContext.allowPrivilegeEscalation &&
          c.securityContext.capabilities.drop == ["ALL"] && !has(c.securityContext.capabilities.add))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "podfence.accountMetadata" $first | nindent 2 }}
spec:
  policyName: {{ .name }}
  validationActions: [Deny]
{{- end }}
{{- end }}
