# Each way in which the API server completes a pod's resources. tests/api/quotas.bats has it confirm the sums.
{apiVersion: v1, kind: Namespace, metadata: {name: defaults}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {namespace: defaults, name: tenant-quota}
spec:
  hard: {cpu: 10, memory: 10Gi, limits.cpu: 20, limits.memory: 20Gi, pods: 20}
---
{apiVersion: v1, kind: Namespace, metadata: {name: defaults-a, labels: {podfence/parent: defaults}}}
---
apiVersion: v1
kind: LimitRange
metadata: {namespace: defaults-a, name: defaults}
spec:
  limits:
    - {type: Container, default: {cpu: 1}, defaultRequest: {cpu: 0.25}, max: {memory: 1Gi}}
---
apiVersion: v1
kind: Pod
metadata: {namespace: defaults-a, name: states-nothing}
spec:
  containers: [{name: main, image: none}]
---
apiVersion: v1
kind: Pod
metadata: {namespace: defaults-a, name: states-limits}
spec:
  containers: [{name: main, image: none, resources: {limits: {cpu: 0.7, memory: 64Mi}}}]
---
apiVersion: v1
kind: Pod
metadata: {namespace: defaults-a, name: starts-large}
spec:
  initContainers:
    - {name: sidecar, image: none, restartPolicy: Always, resources: {requests: {cpu: 100m, memory: 32Mi}}}
    - {name: init, image: none, resources: {requests: {cpu: 0.9001, memory: 1Mi}}}
  containers: [{name: main, image: none}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: defaults-a, name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: none, resources: {requests: {memory: 128Mi}}}]
