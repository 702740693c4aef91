#!/usr/bin/env bats
# podfence's Pod Security Standards against the API server's own, on generated pods. SEED draws others.
load ../lab/lab
load ../cli/audit

# Both sides of each version at which a check changes, and those that mean the newest.
VERSIONS=(v1.{0,7,8,18,19,21,22,23,24,25,26,27,28,29,30,31,32,33,34,99} latest)

setup_file() { lab_up api; }

has_every_account() { (($(kubectl get serviceaccounts -A --field-selector metadata.name=default -o name | wc -l) >= $1 + 4)); }

@test "the verdict on every pod, at every level and version, is the API server's" {
	local level version token
	cd "$BATS_TEST_TMPDIR"
	for level in baseline restricted; do
		for version in "${VERSIONS[@]}"; do
			object v1 Namespace "$level-${version/./-}" '' \
				"pod-security.kubernetes.io/enforce: $level, pod-security.kubernetes.io/enforce-version: $version"
		done
	done | kubectl create -f - -o json >namespaces.json
	wait_for has_every_account $((2 * ${#VERSIONS[@]}))

	jq -nc --argjson seed "${SEED:-1}" --argjson mixed 30 -f "$BATS_TEST_DIRNAME/pod_security_pods.jq" |
		jq -c --slurpfile namespaces namespaces.json '.metadata.name = "\(.metadata.generateName)-\(input_line_number)" |
			.metadata.namespace = $namespaces[].metadata.name' >pods.json
	token=$(kubectl config view --raw -o 'jsonpath={.users[0].user.token}')
	jq -r --arg server "https://$NODE4:6443" --arg token "$token" --arg authority "$LAB_HOME/tls.crt" '"next",
		"url \($server)/api/v1/namespaces/\(.metadata.namespace)/pods?dryRun=All", "oauth2-bearer \($token)",
		"cacert \($authority)", "json \(tojson | tojson)", "output /dev/null",
		"write-out \"%{http_code} \(.metadata.namespace)/\(.metadata.name)\\n\""' pods.json | tail -n +2 >requests
	on_node curl --silent --show-error --config requests >answers

	# Two changes can make a pod invalid, and then it never reaches Pod Security.
	run -1 grep -Ev '^(201|403) |^422 .*/mixed-' answers
	expect "$(grep -c '^201 ' answers)" -gt 1000
	expect "$(grep -c '^403 ' answers)" -gt 1000
	audit_exits 1 -f namespaces.json -f pods.json \
		--kubernetes-version "$(kubectl get --raw /version | jq -r .gitVersion)"
	field psa-violation '"\(.namespace)/\(.name)"' | grep -vxFf <(sed -n 's/^422 //p' answers) | sort >ours
	sed -n 's/^403 //p' answers | sort | diff - ours
	echo "# $(grep -vc '^422' answers) verdicts agree" >&3
}
