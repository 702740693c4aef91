# With team.yaml: alice gets out through two service accounts, and others by a single right.
apiVersion: v1
kind: Namespace
metadata:
  name: build
  labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/enforce-version: v1.34}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: pipelines, namespace: build}
roleRef: {kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: ci, namespace: team-a}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: addons, namespace: kube-system}
roleRef: {kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: deployer, namespace: build}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenant}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: ["*"]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, patch]}
---
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: blog}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: owners, namespace: shop}
    roleRef: {kind: ClusterRole, name: tenant}
    subjects: [{kind: Group, name: shop-owners}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: owners, namespace: blog}
    roleRef: {kind: ClusterRole, name: tenant}
    subjects: [{kind: Group, name: blog-owners}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: support, namespace: shop}
roleRef: {kind: ClusterRole, name: helpdesk}
subjects: [{kind: User, name: dana}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cache, namespace: shop}
spec:
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec: {hostNetwork: true, containers: [{name: cache, image: cache}]}
