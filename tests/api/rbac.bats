#!/usr/bin/env bats
# can-i and who-can against a real API server.
load ../lab/lab

setup_file() {
	lab_up api
	kubectl apply -f "$BATS_TEST_DIRNAME/../cli/rbac/team.yaml"
	wait_for kubectl auth can-i get widgets -n team-a --as carol --as-group ops
}

podfence() { on_node "$PODFENCE" "$@"; }

@test "the built-in roles and bindings are those of the API server" {
	kubectl get clusterroles,clusterrolebindings,roles,rolebindings -A -o json |
		jq -rf "$BATS_TEST_DIRNAME/rbac_stock.jq" | diff - "$LAB_PROJECT/agent/rules/rbac_stock.inc"
}

@test "can-i reads its arguments as kubectl does, on the cluster and on the file" {
	local question expected answers=
	while read -ra question; do
		run kubectl auth can-i "${question[@]}"
		expected=$status answers+=$status
		echo "${question[*]}: $output"
		run podfence can-i "${question[@]}"
		expect "$status" -eq "$expected"
		run podfence can-i "${question[@]}" -f "$BATS_TEST_DIRNAME/../cli/rbac/team.yaml"
		expect "$status" -eq "$expected"
	done <<-EOF
		create deploy -n team-a --as alice
		create deploy -A --as alice
		create Deployment.apps -n team-a --as alice
		create deployments.v1.apps --as alice
		create roles.rbac -n team-a --as alice
		get po/web --subresource log -n team-a --as system:serviceaccount:team-a:ci
		get pod/db --subresource=log -n team-a --as system:serviceaccount:team-a:ci
		list cm -n team-a --as system:serviceaccount:team-a:other
		get wd -n team-a --as carol --as-group ops
		get widget.example.com -n team-a --as carol
		get /logs/kubelet --as carol --as-group ops
		* * -A --as carol --as-group system:masters
	EOF
	expect "$answers" = 010100100100
}

@test "without --as, can-i asks who the kubeconfig's user is" {
	run -0 podfence can-i delete nodes -o json
	jq -e '.allowed and (.groups | index("system:masters"))' <<<"$output"
}

@test "who-can lists a cluster's subjects, in one namespace or in any" {
	run -0 podfence who-can create pods -n team-a
	[[ $output =~ User\ alice\ +ClusterRole\ admin\ +[0-9]+\ of\ system:aggregate-to-edit\ +RoleBinding\ team-a/admins ]]
	run -0 podfence who-can create pods
	[[ $output != *alice* ]]
	run -0 podfence who-can create pods -A
	[[ $output == *alice* ]]
}

@test "bindings that may not be listed make the answer unknown" {
	local config=$LAB_STATE/nobody.conf
	kubectl config view --raw -o json | jq '.users[].user.as = "nobody"' >"$config"
	run -2 --separate-stderr podfence can-i get pods -n team-a --as alice --kubeconfig "$config"
	expect "${lines[0]}" = unknown
	# shellcheck disable=SC2154
	[[ $stderr == *ClusterRoleBinding*forbidden* ]]
}

@test "10,000 generated questions get the answer and the binding of a SubjectAccessReview" {
	output=$(on_node "${PODFENCE%/*}/tests/api/rbac_oracle" "${RBAC_SEED:-1}" 10000)
	echo "# $output" >&3
	[[ $output =~ ^questions=10000\ allowed=([0-9]+)\ disagreements=0$ ]]
	((BASH_REMATCH[1] > 2000 && BASH_REMATCH[1] < 8000))
}
