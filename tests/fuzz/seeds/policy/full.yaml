mode: enforce
observe: [team-a, dev-*]
exempt:
  - namespace: kube-system
  - {namespace: datadog, serviceAccount: agent, reason: host tags}
neverExempt:
  - {namespace: kube-system, pod: ztunnel-*}
destinations:
  - 192.0.2.1
  - "[2001:db8::1]:80,443"
  - {address: 192.0.2.2, ports: [80, 8080]}
