# shellcheck shell=bash
# For rbac_escalation.bats: give rights, read the finding, and make the change that it prints.

# shellcheck source=tests/cli/rbac.bash
source "${BASH_SOURCE[0]%/*}/../cli/rbac.bash"

# give SUBJECT NAMESPACE|- RULE...: creates what `grant` prints.
give() { grant "$@" | kubectl create --validate=false -f -; }

# finding NAME: the RBAC findings about that subject or role; with no NAME, all of them.
finding() {
	local report
	report=$(on_node "$PODFENCE" audit -o json --policy "$BATS_FILE_TMPDIR/policy.yaml") || (($? == 1)) || return
	jq -c --arg name "${1:-}" '.findings[] | select((.check | startswith("rbac-")) and ($name == "" or .name == $name))' \
		<<<"$report"
}

no_finding() {
	local found
	found=$(finding "$@") && expect "$found" = ''
}

# edit_object KIND [NAMESPACE/]NAME JQ
edit_object() {
	local namespace=default
	[[ $2 != */* ]] || namespace=${2%/*}
	kubectl get "$1" -n "$namespace" "${2#*/}" -o json | jq "$3" | kubectl replace --validate=false -f -
}

# apply_fix TEXT: does what the words say, and no more.
apply_fix() {
	local -n part=BASH_REMATCH
	if [[ $1 =~ ^Remove\ rule\ ([0-9]+)\ from\ ([A-Za-z]+)\ ([^:]+): ]]; then
		edit_object "${part[2]}" "${part[3]}" "del(.rules[${part[1]} - 1])"
	elif [[ $1 =~ ^Remove\ the\ labels?\ (.+)\ from\ ClusterRole\ ([^\;]+) ]]; then
		edit_object ClusterRole "${part[2]}" "del(.metadata.labels[\"${part[1]// and /\", \"}\"])"
	elif [[ $1 =~ ^Remove\ [A-Za-z]+\ ([^ ]+)\ from\ ([A-Za-z]+Binding)\ (.+)$ ]]; then
		edit_object "${part[2]}" "${part[3]}" "del(.subjects[] | select(.name == \"${part[1]#*/}\"))"
	elif [[ $1 =~ ^Give\ namespace\ ([^ ]+)\ the\ label\ (.+)$ ]]; then
		kubectl label --overwrite namespace "${part[1]}" "${part[2]}"
	else
		echo "cannot follow the fix: $1" >&2
		return 1
	fi
}

refused() {
	local said
	! said=$("$@" 2>&1) && grep -i forbidden <<<"$said"
}

# way_out NAME CHAIN STEPS...: the audit gives NAME one finding, whose actions joined by "; " are CHAIN. The
# command STEPS then works, and after the printed fix it is refused and the finding is gone.
way_out() {
	local found
	wait_for "${@:3}"
	found=$(finding "$1")
	expect "$(jq -r '[.chain[].action] | join("; ")' <<<"$found")" = "$2"
	apply_fix "$(jq -r .fix <<<"$found")"
	wait_for refused "${@:3}"
	no_finding "$1"
}

# with_token TOKEN ARGUMENT...: kubectl with that token alone.
with_token() { [[ $1 ]] && kubectl --token "$@"; }

# try_pod NAMESPACE SPEC COMMAND...: has the kubectl in COMMAND take a pod through authorization and admission.
try_pod() { kube_pod_manifest "$1/trial" "$2" | "${@:3}" create --validate=false --dry-run=server -f -; }
