# shellcheck shell=bash
# What the tests of `podfence audit` share.
bats_require_minimum_version 1.5.0
FIXTURES=$(realpath "${BASH_SOURCE[0]%/*}/audit")
PODFENCE=${PODFENCE:-$FIXTURES/../../../build/asan/podfence}
REPORT=$BATS_TEST_TMPDIR/report.json
# A sanitizer's own exit status is 1, which would pass for a finding.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99

# audit_exits STATUS ARGUMENT...: runs the audit through $AUDIT_THROUGH, into $REPORT and $REPORT.err.
audit_exits() {
	local status=0
	${AUDIT_THROUGH:-} "$PODFENCE" audit -o json "${@:2}" >"$REPORT" 2>"$REPORT.err" || status=$?
	[[ $status == "$1" ]] || {
		echo "the exit status is $status, not $1"
		head -c 4000 "$REPORT.err" "$REPORT"
		return 1
	}
}

# same ACTUAL [LINE...]
same() { diff <(printf '%s\n' "${@:2}") <(printf '%s\n' "$1"); }

# findings [CHECK]: one sorted line for each, of the checks that the pattern matches.
findings() {
	jq -r --arg check "^${1:-}" '[.findings[] | select(.check | test($check)) |
		"\(.check) \(.severity) \(.kind) \(.namespace)/\(.name)"] | sort[]' "$REPORT"
}

# field CHECK FIELD
field() { jq -r --arg check "$1" ".findings[] | select(.check == \$check) | $2" "$REPORT"; }
unexamined() { jq -r '.unexamined[] | "\(.file // .kind):\(.line // .name): \(.reason)"' "$REPORT"; }

# object VERSION KIND [NAMESPACE/]NAME [FIELDS [LABELS]]: a document, in flow style.
object() {
	local namespace=
	[[ $3 != */* ]] || namespace="namespace: ${3%/*}, "
	printf -- '---\n{apiVersion: %s, kind: %s, metadata: {%sname: %s, labels: {%s}}, %s}\n' \
		"$1" "$2" "$namespace" "${3#*/}" "${5:-}" "${4:-}"
}

# pod NAMESPACE/NAME [SPEC [CONTAINER [LABELS]]]
pod() { object v1 Pod "$1" "spec: {containers: [{name: main, image: web, ${3:-}}], ${2:-}}" "${4:-}"; }

# tenant NAME [LEVEL [VERSION [LABELS]]]: a namespace with a quota, and the group NAME as its admin.
tenant() {
	local label=pod-security.kubernetes.io/enforce
	object v1 Namespace "$1" '' "$label: ${2:-baseline}, $label-version: ${3:-v1.34}, ${4:-}"
	object v1 ResourceQuota "$1/pods" 'spec: {hard: {pods: "100"}}'
	binding RoleBinding "$1/admins" admin "kind: Group, name: $1"
}

# binding KIND [NAMESPACE/]NAME CLUSTER_ROLE SUBJECT
binding() {
	object rbac.authorization.k8s.io/v1 "$1" "$2" \
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $3}, subjects: [{$4}]"
}

# policy_map NAMESPACE POLICY
policy_map() { object v1 ConfigMap "$1/podfence" "data: {policy.yaml: '$2'}"; }
