# awk -v shape=NAME -v teams=N: one file of manifests, in which each team adds what the function of that name prints.
function object(kind, metadata, rest) {
	printf "---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", kind ~ /Role/ ? "rbac.authorization.k8s.io/v1" : "v1",
		kind, metadata, rest
}

function name_space(name, label) {
	object("Namespace", "name: " name ", labels: {" (label ? label : "pod-security.kubernetes.io/enforce: baseline") "}", "")
}

function binding(space, name, kind, role, subjects) {
	object(space ? "RoleBinding" : "ClusterRoleBinding", "name: " name (space ? ", namespace: " space : ""),
		"roleRef: {kind: " kind ", name: " role "}\nsubjects: [" subjects "]")
}

function account(space) { return "{kind: ServiceAccount, namespace: " space ", name: ci}" }

# Three roles and four bindings. Its account may deploy to the next team's namespace, and the last to kube-system.
function chain(team, next_team) {
	name_space(team)
	object("Role", "name: logs, namespace: " team, "rules: [{apiGroups: [''], resources: [pods/log], verbs: [get]}]")
	object("ClusterRole", "name: " team "-own, labels: {team: " team "}",
		"rules: [{apiGroups: [''], resources: [namespaces], resourceNames: [" team "], verbs: [get]}]")
	object("ClusterRole", "name: " team, "aggregationRule: {clusterRoleSelectors: [{matchLabels: {team: " team "}}]}")
	binding(team, "admins", "ClusterRole", "admin", "{kind: Group, name: " team "}")
	binding(team, "logs", "Role", "logs", account(team) ", {kind: Group, name: support}")
	binding("", team, "ClusterRole", team, "{kind: Group, name: " team "}, {kind: Group, name: support}")
	binding(next_team, team, "ClusterRole", "edit", account(team))
}

# A rule for `edit`, which every team binds.
function operators(team) {
	name_space(team)
	object("ClusterRole", "name: " team ", labels: {rbac.authorization.k8s.io/aggregate-to-edit: 'true'}",
		"rules: [{apiGroups: [" team ".example], resources: [things], verbs: ['*']}]")
	binding(team, "editors", "ClusterRole", "edit", "{kind: Group, name: support}")
}

function member(team, parent, cpu) {
	name_space(team, parent ? "podfence/parent: " parent : "")
	object("ResourceQuota", "name: tenant-quota, namespace: " team, "spec: {hard: {cpu: " cpu "}}")
	object("Pod", "name: web, namespace: " team, "spec: {containers: [{name: web, image: web, resources: {requests: {cpu: 1m}}}]}")
}

BEGIN {
	for (i = 0; i < teams; i++) {
		team = "team-" i
		if (shape == "chain") chain(team, i + 1 < teams ? "team-" (i + 1) : "kube-system")
		if (shape == "operators") operators(team)
		if (shape == "wide") member(team, i ? "team-0" : "", i ? 1 : teams)
		if (shape == "deep") member(team, i % 32 ? "team-" (i - 1) : "", 32 - i % 32)
	}
}
