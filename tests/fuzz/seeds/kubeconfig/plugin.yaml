kind: Config
current-context: a
contexts:
- name: a
  context: {cluster: c, user: u, namespace: team-a}
clusters:
- name: c
  cluster:
    server: https://api.invalid:6443/
    certificate-authority-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t
    extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: a}}]
users:
- name: u
  user:
    as: other
    as-groups: [g]
    exec: {apiVersion: client.authentication.k8s.io/v1, command: bin/absent, args: [token], env: [{name: A, value: b}], provideClusterInfo: true}
