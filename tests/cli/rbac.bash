# shellcheck shell=bash
# What the tests of RBAC on files share, besides audit.bash.
# shellcheck source=tests/cli/audit.bash
source "${BASH_SOURCE[0]%/*}/audit.bash"
# shellcheck disable=SC2034
SAMPLES=$FIXTURES/../rbac
RBAC=rbac.authorization.k8s.io

# rule VERBS GROUP RESOURCES [NAMES]: the lists have commas.
rule() { echo "{verbs: [$1], apiGroups: ['$2'], resources: [$3], resourceNames: [${4:-}]}"; }

# cluster_role NAME RULES [LABELS]
cluster_role() { object $RBAC/v1 ClusterRole "$1" "rules: [$2]" "${3:-}"; }

# grant SUBJECT NAMESPACE|- RULE...: a role and a binding. SUBJECT is USER, or NAMESPACE/ACCOUNT.
grant() {
	local subject="kind: User, name: $1" name=${1#*/} rules
	printf -v rules '%s, ' "${@:3}"
	[[ $1 != */* ]] || subject="kind: ServiceAccount, namespace: ${1%/*}, name: $name"
	cluster_role "$name" "$rules"
	if [[ $2 == - ]]; then
		binding ClusterRoleBinding "$name" "$name" "$subject"
	else
		binding RoleBinding "$2/$name" "$name" "$subject"
	fi
}
