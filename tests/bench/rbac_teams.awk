# awk -v teams=N: for each team a namespace, three roles and four bindings. Each team's account may deploy to
# the next team's namespace, and every hundredth to kube-system, so that every team has a chain.
function object(kind, metadata, rest) {
	printf "---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", kind == "Namespace" ? "v1" : "rbac.authorization.k8s.io/v1",
		kind, metadata, rest
}

function binding(namespace, name, kind, role, subjects) {
	object(namespace ? "RoleBinding" : "ClusterRoleBinding", "name: " name (namespace ? ", namespace: " namespace : ""),
		"roleRef: {kind: " kind ", name: " role "}\nsubjects: [" subjects "]")
}

BEGIN {
	for (i = 1; i <= teams; i++) {
		team = "team-" i
		account = "{kind: ServiceAccount, namespace: " team ", name: ci}"
		object("Namespace", "name: " team ", labels: {pod-security.kubernetes.io/enforce: baseline}", "")
		object("Role", "name: logs, namespace: " team, "rules: [{apiGroups: [''], resources: [pods/log], verbs: [get]}]")
		object("ClusterRole", "name: " team "-own, labels: {team: " team "}",
			"rules: [{apiGroups: [''], resources: [namespaces], resourceNames: [" team "], verbs: [get]}]")
		object("ClusterRole", "name: " team, "aggregationRule: {clusterRoleSelectors: [{matchLabels: {team: " team "}}]}")
		binding(team, "admins", "ClusterRole", "admin", "{kind: Group, name: " team "}")
		binding(team, "logs", "Role", "logs", account ", {kind: Group, name: support}")
		binding("", team, "ClusterRole", team, "{kind: Group, name: " team "}, {kind: Group, name: support}")
		binding(i % 100 ? "team-" (i + 1) : "kube-system", team, "ClusterRole", "edit", account)
	}
}
