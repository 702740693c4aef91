#!/usr/bin/env bats
# docs/rollout.md from top to bottom, in order, and then each way in which verify can end.
# shellcheck disable=SC2016
load ../lab/lab
load chart
load fleet

# A name that an owner's kind may have, and that would be YAML if it were pasted in.
HOSTILE='x"}, {namespace: "*'

setup_file() {
	chart_up --set mode=observe
	agent_pod >"$BATS_FILE_TMPDIR/agent"
	namespace_add team-a
	kubectl -n team-a create serviceaccount exporter
	kubectl label namespace team-a pod-security.kubernetes.io/enforce=restricted
	local spec='{"securityContext": {"runAsNonRoot": true, "runAsUser": 1000, "seccompProfile": {"type": "RuntimeDefault"}}}'
	local restricted='.spec.containers[0].securityContext = {allowPrivilegeEscalation: false, capabilities: {drop: ["ALL"]}}'
	kube_pod_manifest team-a/web "$spec" | jq "$restricted" | kubectl create -f -
	kube_pod_manifest team-a/exporter "$spec" | jq --arg name "$HOSTILE" "$restricted"'
		| .spec.serviceAccountName = "exporter"
		| .metadata.ownerReferences = [{apiVersion: "example.com/v1", kind: "App", name: $name, uid: "1", controller: true}]' |
		kubectl create -f -
	wait_for kube_pod_in team-a/web Running
	wait_for kube_pod_in team-a/exporter Running
}

teardown() {
	fake_nodes_remove
	lab_check
}

verify_has_begun() { kubectl get namespaces | grep '^podfence-verify.* Active'; }
calls() { in_kube_pod "$1" lab-client get "$MOCK4" 80; }

@test "observe: nobody has called, and verify fails since calls go through" {
	run -0 podfence denials
	output_has 'No pod was denied' '1 node answered, watching for'
	run -1 podfence verify
	output_has 'the guarded pod reached 169.254.169.254:80: its mode is observe' 'failed:'
	verify_left_nothing
}

@test "review: callers are listed by workload, and verify's own pods are not" {
	calls team-a/exporter
	calls team-a/exporter
	run -1 podfence denials
	[[ $output =~ team-a\ +App/x.*\ exporter\ +lab-client\ +0\ +2\ +1\ +[0-9]+[sm]\ ago\ +let\ through ]]
	output_has $'nobody used:\n  namespace kube-system'
	run -1 podfence denials -o json
	jq -e '.summary.complete and [.callers[] | [.pod, .wouldDeny, .verdict]] == [["exporter", 2, "observed"]]
		and .exemptions == [{namespace: "kube-system", calls: 0}]' <<<"$output"
	run -0 podfence denials -n default
}

@test "exempt and enforce: the printed values admit the caller alone, and no agent restarts" {
	podfence denials -o values >"$BATS_TEST_TMPDIR/exempt.yaml"
	yq -e --arg reason "calls from App/$HOSTILE" '. == {exempt: [{namespace: "kube-system"},
		{namespace: "team-a", serviceAccount: "exporter", reason: $reason}]}' "$BATS_TEST_TMPDIR/exempt.yaml"
	policy_set -f "$BATS_TEST_TMPDIR/exempt.yaml"
	run -0 podfence denials
	[ "$(podfence denials -o values | yq .)" = "$(yq . "$BATS_TEST_TMPDIR/exempt.yaml")" ]

	# As in the README, verify follows at once. The annotation stands for the kubelet's next refresh.
	helm upgrade podfence "$CHART" -n kube-system --reuse-values --set mode=enforce
	job_start verify "$PODFENCE" verify --kubeconfig "$LAB_HOME/admin.conf"
	wait_for verify_has_begun
	policy_refresh
	job_wait verify
	mock_reset
	run ! calls team-a/web
	expect "$(mock_count "$MOCK4" 80)" -eq 0
	calls team-a/exporter
	expect "$(mock_count "$MOCK4" 80)" -gt 0
	expect "$(agent_pod)" = "$(<"$BATS_FILE_TMPDIR/agent")"
	expect "$(kubectl -n kube-system get pod "$(agent_pod)" -o 'jsonpath={.status.containerStatuses[0].restartCount}')" = 0
}

@test "one pod's verdict, reason and cure: from the agent, and for a tenant from Events" {
	run -1 podfence denials -n team-a web
	output_has 'guarded' 'no exemption matches' '1 denied, 0 would be denied' '1. Give the pod an identity' '2. If it must'
	run -0 podfence denials -n team-a pod/exporter -o json
	jq -e '.verdict == "exempt" and .admitted == 1 and .source == "agent"' <<<"$output"
	podfence denials -n team-a web -o values | yq -e '[.exempt[].serviceAccount] == [null, "exporter", "default"]'
	run -2 podfence denials -n team-a absent
	output_has 'has no pod absent'

	kubectl -n team-a create rolebinding tenant --clusterrole view --user tenant
	on_node cat "$LAB_HOME/admin.conf" | yq '.users[0].user.as = "tenant"' >"$BATS_TEST_TMPDIR/tenant.conf"
	wait_for kubectl -n team-a get events --field-selector reason=MetadataDenied -o 'jsonpath={.items[0].kind}'
	AS_USER=$BATS_TEST_TMPDIR/tenant.conf run -1 podfence denials -n team-a web
	output_has 'guarded' 'lab-client' 'Events alone: you may not ask' '1. Give the pod an identity'
	AS_USER=$BATS_TEST_TMPDIR/tenant.conf run -2 podfence denials
	output_has "needs only a tenant's rights"
}

@test "probe runs through kubectl debug in a restricted namespace" {
	kubectl -n team-a debug web --profile=restricted --container probe \
		--image "localhost/podfence:$(<"$LAB_PROJECT/VERSION")" -- podfence probe
	wait_for kubectl -n team-a wait pod/web --timeout 0 \
		--for 'jsonpath={.status.ephemeralContainerStatuses[0].state.terminated.exitCode}=0'
	kubectl -n team-a logs web -c probe | grep '^blocked'
}

@test "verify passes as kubectl podfence, with progress on a terminal, and names what it cannot test" {
	fake_node windows-1 kubernetes.io/os=windows
	fake_node fargate-1 eks.amazonaws.com/compute-type=fargate
	ln -s "$PODFENCE" "$BATS_TEST_TMPDIR/kubectl-podfence"
	run -0 on_node sh -c 'PATH=$1:$PATH script -qec "kubectl podfence verify --allow-unsupported" /dev/null' - \
		"$BATS_TEST_TMPDIR" </dev/null
	output_has '] 2 of 3 nodes' 'a Windows node' 'a Fargate node' 'passed: the guard is proved on 1 of 3 nodes' \
		'could not reach either: [fd'
	verify_left_nothing
	run -2 podfence verify -l fake
	output_has 'incomplete:'
	run -1 podfence denials
	output_has 'windows-1: a Windows node'
}

@test "a node with no agent fails verify, and leaves denials incomplete" {
	fake_node bare-1 kubernetes.io/os=linux
	run -1 podfence verify -l fake
	[[ $output =~ bare-1\ +no\ agent ]]
	run -2 podfence denials
	output_has 'Incomplete' 'bare-1: it' 'Pod/web'
	run -2 podfence denials -o values
	output_has '# INCOMPLETE'
}

@test "a dead control is no proof" {
	in_cloud ip address del "$MOCK4/32" dev lo
	run podfence verify
	mock_add "$MOCK4"
	expect "$status" -eq 2
	output_has 'the exempt control did not reach 169.254.169.254:80'
}

@test "Ctrl-C leaves no pod and no namespace" {
	# A job starts with SIGINT ignored, which podfence overrides.
	job_start verify "$PODFENCE" verify --kubeconfig "$LAB_HOME/admin.conf"
	wait_for kubectl get pods -A -l podfence/run -o 'jsonpath={.items[0].kind}'
	job_signal verify INT
	run -2 job_wait verify
	job_log verify | grep interrupted
	verify_left_nothing
}

@test "the CronJob proves a node with a metadata proxy, and its account can run nothing but the probe" {
	kubectl -n kube-system create secret docker-registry pull --docker-server registry.invalid \
		--docker-username u --docker-password p
	helm upgrade podfence "$CHART" -n kube-system --reuse-values --set 'verify.schedule=@yearly' \
		--set 'imagePullSecrets[0].name=pull,metadataProxy=on'
	agent_wait
	# A proxy on the node takes pods' port 80, as on GKE.
	job_start proxy lab-mock 988
	on_node iptables -t nat -I PREROUTING -d "$MOCK4" -p tcp --dport 80 -j DNAT --to "$NODE4:988"
	wait_for calls team-a/web

	kubectl -n kube-system create job now --from cronjob/podfence-verify
	wait_for kubectl -n kube-system get job now -o 'jsonpath={.status.conditions[0]}' --allow-missing-template-keys=false
	kubectl -n kube-system logs job/now | tee "$BATS_TEST_TMPDIR/evidence.json"
	jq -e --arg hash "$(agent_get /status | jq -r .policy.hash)" '
		(.summary | .result == "passed" and .policyHash == $hash and .started <= .finished
			and (.kubernetes | startswith("v1.")))
		and [.policies[$hash].exempt[].namespace] == ["kube-system", "team-a"]
		and (.nodes[0] | .result == "proved" and .metadataProxy and .pod.denied.fence > 0
			and .hostNetwork.destinations["169.254.169.254:80"] == "blocked" and .hostNetwork.denied.refuse > 0
			and .control.destinations["169.254.169.254:80"] == "reachable")' "$BATS_TEST_TMPDIR/evidence.json"

	local as=(--as system:serviceaccount:kube-system:podfence-verify --dry-run=server)
	run ! kubectl "${as[@]}" -n kube-system run podfence-verify-abcdef --image "$LAB_IMAGE"
	output_has 'may run only podfence probe'
	run ! kubectl "${as[@]}" delete namespace team-a
	output_has 'may touch only'
	run ! kubectl "${as[@]}" -n team-a delete pod web
	output_has 'may touch only'
}

@test "a real leak fails verify although the agent says that it enforces" {
	# NAT hides the service behind an address that nobody guards.
	on_node iptables -t nat -I PREROUTING -d "$MOCK4" -p tcp --dport 81 -j DNAT --to "$ROUTER4"
	mock_reset
	run -1 podfence verify
	status_is .enforcing
	output_has 'the guarded pod reached 169.254.169.254:81'
	expect "$(mock_count "$ROUTER4" 81)" -gt 0
}
