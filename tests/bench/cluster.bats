#!/usr/bin/env bats
# The commands beside kubectl, and then the controller, on a real API server that grows from test to test. Each team has
# a namespace, a binding, a budget and ten pods of 10 KB.
load ../lab/lab
load ../api/controller
load large_cluster
load measure

setup_file() { large_cluster_up; }

# grow FROM TO: the numbers of teams.
grow() {
	large_cluster_create "$1" "$2" namespaces bindings budgets
	large_cluster_create $(($1 * 10)) $(($2 * 10)) pods
}

# beside_kubectl PODS RUNS: `who-can` and `quotas` have no like in kubectl, which only fetches what they must read.
beside_kubectl() {
	local size="$1 pods" pods question=(create pods -n team-0 --as ann --as-group team-0)
	report can-i "$size" "$(cost 5 "$PODFENCE" can-i "${question[@]}")" \
		'kubectl auth can-i' "$(cost 5 kubectl auth can-i "${question[@]}")"
	report 'who-can -A' "$size" "$(cost 5 "$PODFENCE" who-can create pods -A)" \
		'kubectl get roles, bindings' "$(cost 2 kubectl get clusterroles,clusterrolebindings,roles,rolebindings -A -o json)"
	pods=$(cost "$2" kubectl get pods -A -o json)
	report audit "$size" "$(cost 3 "$PODFENCE" audit)" 'kubectl get pods' "$pods"
	report quotas "$size" "$(cost 3 "$PODFENCE" quotas)" 'kubectl get pods' "$pods"
}

@test "10 pods" {
	grow 0 1
	beside_kubectl 10 5
}

@test "1,000 pods" {
	grow 1 100
	beside_kubectl 1000 2
}

@test "10,000 pods" {
	grow 100 1000
	beside_kubectl 10000 1
}

@test "reviews, while the controller audits that cluster" {
	local review=$BATS_TEST_TMPDIR/review.json size='10000 pods'
	controller_install
	echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}}' | kubectl create -f -
	controller_start 1 --findings-every 5s
	wait_for controller_has 1 '^podfence_audit_errors 0'
	kubectl -n team-0 get pod web-6d4cf56db6-0 -o json --show-managed-fields | jq -c '{
		kind: "AdmissionReview", apiVersion: "admission.k8s.io/v1",
		request: {uid: "1", operation: "CREATE", resource: {group: "", resource: "pods"}, namespace: "team-0",
			userInfo: {username: "tenant"}, object: .}}' >"$review"
	report 'review of a pod' "$size" "$(reviews 3000 new-nodes "$review")" 'bare curl' "$(bare_calls 1000)"

	job_start strangers curl -sk --parallel --parallel-max 32 --max-time 5 "https://127.0.0.1:$(controller_port 1)/[1-20000]"
	report 'review, among 32 strangers' "$size" "$(reviews 500 new-nodes "$review")"
	job_running strangers
	job_stop strangers
	report 'controller, peak memory' "$size" "$(peak_memory controller-1)"
}
