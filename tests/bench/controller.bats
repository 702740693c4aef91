#!/usr/bin/env bats
# The controller's memory with 1,000 namespaces and 10,000 pods, and its time for a review while it audits them.
#   make all lab-tools && sudo bats tests/bench/controller.bats
PODFENCE=${PODFENCE:-$BATS_TEST_DIRNAME/../../build/podfence}
load ../lab/lab
load ../api/controller
load large_cluster

REVIEWS=8000

setup_file() {
	large_cluster_up
	large_cluster_create 1000 0
	large_cluster_create 1000 10000
	jq -n 'range(1000) | {apiVersion: "rbac.authorization.k8s.io/v1", kind: "RoleBinding",
		metadata: {namespace: "team-\(.)", name: "team"}, roleRef: {kind: "ClusterRole", name: "admin"},
		subjects: [{kind: "Group", name: "team-\(.)"}]}' | kubectl create --validate=false -f - >/dev/null
	controller_install
	echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}}' | kubectl create -f -
}

# latency LABEL CURL_ARGUMENT...: over one connection, 200 a second.
latency() {
	on_node nice -n -15 curl -sSfk --rate 200/s -o /dev/null -w '%{time_total}\n' "${@:2}" | sort -n | awk -v label="$1" '
		{ ms[NR] = $1 * 1000 }
		END { printf "%s: %d calls, median %.2f ms, p99 %.2f ms\n", label, NR, ms[int(NR / 2)], ms[int(NR * 0.99)] }' >&3
}

cpu_ms() { on_node cat "/proc/$(job_pid controller-1)/task/$(job_pid controller-1)/schedstat" | awk '{ print int($1 / 1e6) }'; }

@test "memory and review time" {
	local review=$BATS_TEST_TMPDIR/review.json began=$SECONDS before
	controller_start 1
	wait_for controller_has 1 '^podfence_audit_errors 0'
	echo "first findings after $((SECONDS - began)) s: $(controller_metrics 1 | grep -c '^podfence_findings{')" >&3

	kubectl -n team-0 get pod web-6d4cf56db6-0 -o json --show-managed-fields | jq -c '{
		kind: "AdmissionReview", apiVersion: "admission.k8s.io/v1",
		request: {uid: "1", operation: "CREATE", resource: {group: "", resource: "pods"}, namespace: "team-0",
			userInfo: {username: "tenant"}, object: .}}' >"$review"
	# The caller and the thread that answers get priority, so that a busy machine's other work counts less.
	on_node renice -n -15 -p "$(job_pid controller-1)" >/dev/null
	before=$(cpu_ms)
	latency "a review of $(wc -c <"$review") bytes" --json "@$review" "$(controller_url new-nodes)?n=[1-$REVIEWS]"
	echo "CPU for each: $((($(cpu_ms) - before) * 1000 / REVIEWS)) us" >&3
	latency 'the floor, /healthz with no TLS' "http://127.0.0.1:9761/healthz?n=[1-1000]"
	on_node grep -E '^(VmHWM|VmRSS|RssAnon)' "/proc/$(job_pid controller-1)/status" >&3
	controller_has 1 "outcome=.allowed.. $REVIEWS$"

	job_start strangers curl -sk --parallel --parallel-max 32 --max-time 5 "https://127.0.0.1:9441/[1-20000]"
	latency 'the review, while strangers shake hands' --json "@$review" "$(controller_url new-nodes)?n=[1-1000]"
	job_stop strangers
	controller_has 1 '^podfence_webhook_strangers_total' >&3
	on_node grep -E '^(VmHWM|VmRSS|RssAnon)' "/proc/$(job_pid controller-1)/status" >&3
}
