#!/usr/bin/env bats
# `podfence denials` and `podfence verify` through a real API server, on mock nodes whose number grows from test to test.
load ../lab/lab
load large_cluster
load measure

# What a real agent says of 30 pods, of which three were denied.
record_status() {
	local number policy=$LAB_STATE/policy.yaml
	kubectl -n kube-system get configmap podfence -o 'jsonpath={.data.policy\.yaml}' >"$policy"
	kubepods_make
	for number in {1..30}; do pod_add "team-$number/web" --host-network; done
	job_start agent env -u KUBECONFIG "$PODFENCE" agent --policy "$policy"
	wait_for on_node curl -fsS http://127.0.0.1:9754/readyz
	for number in {1..3}; do in_pod "team-$number/web" lab-send tcp "$MOCK4" 80 || true; done
	on_node curl -fsS http://127.0.0.1:9754/status >"$LAB_STATE/status.json"
	job_stop agent
}

setup_file() {
	large_cluster_up
	helm template podfence "$LAB_PROJECT/deploy/chart" -n kube-system --no-hooks --set controller.enabled=false,metrics.open=true |
		kubectl create -f -
	# `verify` waits for its namespace's account.
	job_start accounts kube-controller-manager --kubeconfig "$LAB_HOME/admin.conf" --leader-elect=false --secure-port 0 \
		--controllers serviceaccount-controller
	record_status
	on_node ip route add local 10.128.0.0/16 dev lo
	job_start nodes python3 "$BATS_TEST_DIRNAME/fleet_mock.py" "$NODE4:6443" "$LAB_HOME/tls.crt" "$ADMIN_TOKEN" \
		"$LAB_STATE/status.json"
	wait_for on_node curl -fsS http://10.128.0.0:9754/status
}

teardown() { [[ ${BATS_TEST_COMPLETED:-} ]] || job_log nodes; }

grow() { large_cluster_create "$1" "$2" nodes agents running_agents; }

# denials NODES RUNS: curl only fetches the same pages, as many at a time.
denials() {
	report denials "$1 nodes" "$(cost "$2" "$PODFENCE" denials)" 'bare curl' \
		"$(cost "$2" curl --no-progress-meter -f --http1.1 --parallel --parallel-max 32 --fail-early --cacert "$LAB_HOME/tls.crt" \
			--oauth2-bearer "$ADMIN_TOKEN" \
			"https://$NODE4:6443/api/v1/namespaces/kube-system/pods/agent-[0-$(($1 - 1))]:9754/proxy/status")"
}

# It fails unless every node is proved.
verify() { report verify "$1 nodes" "$(cost 1 sh -c "'$PODFENCE' verify || exit 2")"; }

@test "5 nodes" {
	grow 0 5
	denials 5 5
	verify 5
}

@test "50 nodes" {
	grow 5 50
	verify 50
}

@test "500 nodes" {
	grow 50 500
	denials 500 2
	verify 500
}

@test "5,000 nodes" {
	grow 500 5000
	denials 5000 1
}
