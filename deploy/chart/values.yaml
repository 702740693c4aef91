# The policy, spelled as in docs/policy.md. A change reaches the agents without a restart.

# enforce, observe (count, and let through) or disabled (detach).
mode: enforce
# Namespaces that are still only observed while the rest are enforced.
observe: []
# Who may reach the metadata service. A list given here replaces this one, so keep kube-system in it.
#   - {namespace: datadog, serviceAccount: agent, reason: host tags}
exempt:
  - namespace: kube-system
# More addresses to guard, such as 192.0.2.7 or {address: 192.0.2.8, ports: [80]}.
destinations: []
# Pods that no exemption covers. Left out, it is the agent's own list of relays for tenants' traffic.
# neverExempt:
#   - {namespace: kube-system, pod: ztunnel-*}

image:
  # There is no published image: see docs/install.md.
  repository: localhost/podfence
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# [{name: SECRET}]
imagePullSecrets: []

# Which addresses to guard. auto reads the node's DMI data.
cloud: auto
# Whether the node redirects pods' metadata requests to a proxy of its own, as GKE and kube2iam do.
# auto, "on" or "off".
metadataProxy: auto
# Set for one upgrade, to go back to a release with an older pin layout.
replaceNewerState: false

# The API server's own address, for nodes on which no Service works yet.
apiServer:
  host: ""
  port: 443

# A systemd unit on each node, which guards it from boot until the agent's pod runs: see docs/boot.md.
bootUnit:
  enabled: true
  # While `enabled` is false, remove a unit that was installed before. With both false there is no init
  # container, and nothing mounts the host's /etc.
  removeWhenDisabled: true

metrics:
  # On the node's addresses, since the pod shares its network.
  port: 9754
  # Let anyone who reaches a node read /metrics and /status. They name tenants and their weak spots.
  open: false
  # A Secret with the key `token`, in place of the one that the chart has the cluster fill.
  existingSecret: ""

# See docs/monitoring.md.
monitoring:
  # For the Prometheus Operator. `labels` are those that your Prometheus selects by.
  podMonitor:
    enabled: false
    labels: {}
    interval: 30s
  prometheusRule:
    enabled: false
    labels: {}
    # Where your on-call staff can read docs/runbook.md.
    runbookUrl: docs/runbook.md
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

# Admission and cluster-wide checks: see docs/controller.md. The guard on the nodes never depends on it.
controller:
  enabled: true
  replicas: 2
  # Export the audit's findings as metrics.
  findings:
    enabled: true
    interval: 30s
    # The text of a baseline from `podfence audit --write-baseline`. What it accepts is not exported.
    baseline: ""
  serviceAccount:
    # Such as eks.amazonaws.com/role-arn.
    annotations: {}
  # More items for the container's env.
  extraEnv: []
  # For API servers that cannot reach the pod network, as on EKS with an overlay. Each replica then needs a
  # node of its own.
  hostNetwork: false
  # The API server must be able to reach this one. GKE's and EKS's firewalls may need a rule for it.
  webhookPort: 9443
  metricsPort: 9755
  resources:
    requests: {cpu: 50m, memory: 48Mi}
    limits: {memory: 256Mi}
  priorityClassName: system-cluster-critical
  nodeSelector:
    kubernetes.io/os: linux
  # Empty prefers to keep the replicas on different nodes.
  affinity: {}
  tolerations:
    - {key: CriticalAddonsOnly, operator: Exists}
    - {key: node-role.kubernetes.io/control-plane, operator: Exists}
    - {key: podfence/not-ready, operator: Exists}

# A node that has just joined. Both need the controller.
newNodes:
  # In enforce mode, keep guarded pods off it until its agent has been ready, for `holdFor` at most.
  hold: true
  holdFor: 5m
  # Remove the taint podfence/not-ready once its agent is ready. This needs the right to patch nodes.
  removeStartupTaint: true

# On EKS, refuse edits of kube-system/aws-auth that would lock nodes or people out: see docs/aws-auth.md.
awsAuth:
  enabled: false
  # Allow those edits, with a warning.
  warnOnly: false
  # ARNs of roles or users that must keep their entry, and of those that must get none.
  requiredRoles: []
  rejectedRoles: []
  # With both, the node and Fargate roles are discovered from AWS. Otherwise they are the stored map's.
  clusterName: ""
  region: ""

# Make a quota the budget of a whole tree of namespaces: see docs/quotas.md.
quotas:
  enabled: false
  # The ResourceQuota that is a namespace's budget.
  budgetName: tenant-quota
  # Groups that may have no namespace without the label podfence/parent.
  requireParentOf: []
  # The extra that workloads may use, from 0 to 99: with 20, a pool of 10 CPU admits 12. 0 is no buffer.
  bufferPercent: 0
  # When the buffer ends, such as "2027-03-01". Empty is never.
  bufferUntil: ""

verify:
  # A cron schedule for `podfence verify`, such as "17 * * * *". Empty is off. Its account then keeps
  # rights that `helm test` has only while it runs: see docs/verify.md.
  schedule: ""
  # Pass although there are Windows, Fargate or virtual nodes, which nothing guards or tests.
  allowUnsupported: false

uninstallHook:
  # `helm uninstall` also takes the guard and the boot unit off every node.
  enabled: true

# Where the nodes keep things.
hostPaths:
  bpffs: /sys/fs/bpf
  cgroup: /sys/fs/cgroup
  podLogs: /var/log/pods
  # The kubelet's --root-dir. It is not mounted: the boot unit reads the policy below it.
  kubelet: /var/lib/kubelet

# The agent's pods.
resources:
  # No CPU limit: a throttled agent would be late to admit an exempt pod.
  requests: {cpu: 50m, memory: 32Mi}
  limits: {memory: 256Mi}
priorityClassName: system-node-critical
nodeSelector:
  kubernetes.io/os: linux
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}
            - {key: type, operator: NotIn, values: [virtual-kubelet]}
tolerations:
  - operator: Exists
# How many nodes are upgraded at a time: a number, or a share such as "10%".
maxSurge: 1
# On nodes that enforce SELinux, the ordinary container type may not load BPF programs.
seLinuxOptions:
  type: spc_t
podLabels: {}
podAnnotations: {}
