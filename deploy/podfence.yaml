# Rendered from deploy/chart by `make manifest`. docs/install.md says how to use it.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: podfence-controller
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
  namespace: kube-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: podfence
      app.kubernetes.io/component: controller
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfence-controller
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
  namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfence-metrics
  namespace: kube-system
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: metrics
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfence
  namespace: kube-system
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
---
# The controller fills it with its certificate.
apiVersion: v1
kind: Secret
metadata:
  name: podfence-controller
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
  namespace: kube-system
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: podfence-metrics
  namespace: kube-system
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: metrics
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    kubernetes.io/service-account.name: podfence-metrics
---
# The controller records here each node whose agent has been ready.
apiVersion: v1
kind: ConfigMap
metadata:
  name: podfence-guarded-nodes
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
  namespace: kube-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: podfence
  namespace: kube-system
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
data:
  policy.yaml: |
    destinations: []
    exempt:
    - namespace: kube-system
    mode: enforce
    observe: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfence-controller
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [podfence-new-nodes]
    verbs: [list, watch, patch]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfence
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [pods, namespaces, nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podfence-controller
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podfence-controller}
subjects:
  - {kind: ServiceAccount, name: podfence-controller, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podfence
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podfence}
subjects:
  - kind: ServiceAccount
    name: podfence
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podfence-controller
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [podfence-controller]
    verbs: [list, watch, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podfence-controller]
    verbs: [list, watch, create, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [podfence]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfence]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfence-guarded-nodes]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podfence-controller
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podfence-controller}
subjects:
  - {kind: ServiceAccount, name: podfence-controller, namespace: kube-system}
---
apiVersion: v1
kind: Service
metadata:
  name: podfence-controller
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
  namespace: kube-system
spec:
  selector:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: podfence
  namespace: kube-system
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: agent
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: podfence
      app.kubernetes.io/component: agent
  # The new agent is ready before the old one goes, so exempt pods are admitted throughout.
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: podfence
        app.kubernetes.io/component: agent
      annotations:
        kubectl.kubernetes.io/default-container: agent
    spec:
      serviceAccountName: podfence
      hostNetwork: true
      enableServiceLinks: false
      imagePullSecrets: []
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - fargate
              - key: type
                operator: NotIn
                values:
                - virtual-kubelet
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      tolerations:
      - operator: Exists
      securityContext:
        # Root owns the bpffs and the pods' log directory, and only root keeps added capabilities.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile: {type: RuntimeDefault}
        seLinuxOptions: {"type":"spc_t"}
      initContainers:
        - name: boot-unit
          image: "localhost/podfence:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - install-unit
            - --host-root=/host
            - --never-fail
            - --policy=/etc/podfence/policy/policy.yaml
            # The kubelet keeps this volume current, and it is still on the disk at boot.
            - --host-policy=/var/lib/kubelet/pods/$(POD_UID)/volumes/kubernetes.io~configmap/policy/policy.yaml
            - --
            - --cloud=auto
            - --metadata-proxy=auto
          env:
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
          securityContext:
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 32Mi
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: host-etc, mountPath: /host/etc}
            - {name: boot-unit, mountPath: /host/var/lib/podfence}
            - {name: cgroup, mountPath: /host/sys/fs/cgroup, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: policy, mountPath: /etc/podfence/policy, readOnly: true}
      containers:
        # It declares no port: on the host's network, that would keep its successor off the node.
        - name: agent
          image: "localhost/podfence:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - agent
            - --policy=/etc/podfence/policy/policy.yaml
            - --cgroup-root=/host/cgroup
            - --pod-logs=/host/pod-logs
            - --metrics-addr=:9754
            - --metrics-token-file=/etc/podfence/metrics/token
            - --cloud=auto
            - --metadata-proxy=auto
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: PODFENCE_BPFFS, value: /host/bpffs}
            - {name: PODFENCE_HEALTH_SOCKET, value: /run/podfence/health.sock}
          securityContext:
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [BPF, NET_ADMIN, PERFMON]
          # These ask over a private socket, which no tenant can flood.
          readinessProbe:
            exec: {command: [/usr/bin/podfence, health, ready]}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          livenessProbe:
            exec: {command: [/usr/bin/podfence, health, live]}
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 32Mi
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            # Outside /sys, where the default AppArmor profile forbids writes.
            - {name: bpffs, mountPath: /host/bpffs}
            - {name: cgroup, mountPath: /host/cgroup, readOnly: true, recursiveReadOnly: IfPossible}
            - {name: pod-logs, mountPath: /host/pod-logs, readOnly: true}
            - {name: policy, mountPath: /etc/podfence/policy, readOnly: true}
            - {name: run, mountPath: /run/podfence}
            - {name: metrics-token, mountPath: /etc/podfence/metrics, readOnly: true}
      volumes:
        - {name: bpffs, hostPath: {path: /sys/fs/bpf, type: Directory}}
        - {name: cgroup, hostPath: {path: /sys/fs/cgroup, type: Directory}}
        - {name: pod-logs, hostPath: {path: /var/log/pods, type: Directory}}
        - {name: policy, configMap: {name: podfence}}
        - {name: run, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        # Not /etc/systemd/system: where that is missing and /etc is read-only, the pod would never start.
        - {name: host-etc, hostPath: {path: /etc, type: Directory}}
        - {name: boot-unit, hostPath: {path: /var/lib/podfence, type: DirectoryOrCreate}}
        # Optional, so that the guard never waits for it. With no token, nobody reads the metrics.
        - name: metrics-token
          secret:
            secretName: "podfence-metrics"
            items: [{key: token, path: token}]
            optional: true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podfence-controller
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
  namespace: kube-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: podfence
      app.kubernetes.io/component: controller
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: podfence
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: podfence-controller
      hostNetwork: false
      enableServiceLinks: false
      # It drains for 10 s, and a review may then take 30 s more.
      terminationGracePeriodSeconds: 45
      imagePullSecrets: []
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      tolerations:
      - key: CriticalAddonsOnly
        operator: Exists
      - key: node-role.kubernetes.io/control-plane
        operator: Exists
      - key: podfence/not-ready
        operator: Exists
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: podfence
                    app.kubernetes.io/component: controller
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: "localhost/podfence:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - controller
            - --webhook-addr=:9443
            - --metrics-addr=:9755
            - --metrics-token-file=/etc/podfence/metrics/token
            - --findings-every=30s
            - --hold-new-nodes=5m
            - --remove-startup-taint
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: PODFENCE_HEALTH_SOCKET, value: /run/podfence/health.sock}
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: metrics, containerPort: 9755}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # These ask over a private socket, which no tenant can flood.
          readinessProbe:
            exec: {command: [/usr/bin/podfence, health, ready]}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            exec: {command: [/usr/bin/podfence, health, live]}
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 48Mi
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: run, mountPath: /run/podfence}
            - {name: metrics-token, mountPath: /etc/podfence/metrics, readOnly: true}
      volumes:
        - {name: run, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        - name: metrics-token
          secret:
            secretName: "podfence-metrics"
            items: [{key: token, path: token}]
            optional: true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: podfence-new-nodes
  labels:
    app.kubernetes.io/name: podfence
    app.kubernetes.io/component: controller
    app.kubernetes.io/instance: "podfence"
    app.kubernetes.io/version: "0.1.0"
webhooks:
  - name: new-nodes.podfence.internal
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: kube-system, name: podfence-controller, port: 443}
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
          values: ["kube-system"]
    matchConditions:
      - name: names-a-node
        expression: request.kind.kind == 'Binding' || has(object.spec.nodeName)
