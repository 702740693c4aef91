{apiVersion: v1, kind: ConfigMap, metadata: {name: podfence, namespace: kube-system}, data: {policy.yaml: "exempt: [{namespace: a, serviceAccount: b}]"}}
---
{apiVersion: v1, kind: Node, metadata: {name: one, labels: {kubernetes.io/os: linux}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: podfence-x, namespace: kube-system, labels: {app.kubernetes.io/name: podfence},
  ownerReferences: [{controller: true, kind: DaemonSet, name: podfence}]},
  spec: {nodeName: one, serviceAccountName: podfence, containers: [{name: a, image: a}]}, status: {conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: all, labels: {k: v}}, rules: [{apiGroups: ["*"], resources: [pods, secrets], verbs: [create]}],
  aggregationRule: {clusterRoleSelectors: [{matchExpressions: [{key: k, operator: In, values: [v]}]}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b, namespace: a}, roleRef: {kind: ClusterRole, name: all}, subjects: [{kind: ServiceAccount, name: c, namespace: d}]}
