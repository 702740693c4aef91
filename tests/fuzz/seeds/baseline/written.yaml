version: 1
waivers:
- {check: host-network, namespace: team-*, reason: moving to a sidecar, expires: 2099-03-31}
- {check: aws-auth, name: "*", message: role/n, reason: old, expires: 2020-01-01}
findings:
- {check: host-network, namespace: team-a, kind: Pod, name: web, severity: high}
