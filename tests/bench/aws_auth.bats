#!/usr/bin/env bats
# The time for a review of aws-auth, with discovery idle and at work, and the controller's memory.
#   make all lab-tools && sudo bats tests/bench/aws_auth.bats
PODFENCE=${PODFENCE:-$BATS_TEST_DIRNAME/../../build/podfence}
load ../lab/lab
load ../api/controller
load ../api/aws

setup_file() {
	lab_up api
	aws_start
	aws_add_cluster
	aws_add_node_group n1
	aws_add_instance n2
	aws_auth_install --set awsAuth.clusterName=prod,awsAuth.region=eu-west-1 \
		--set "awsAuth.rejectedRoles={$IAM:role/ci,$IAM:user/ci}"
}

teardown() {
	on_node grep VmHWM "/proc/$(job_pid controller-1)/status" >&3
	controller_stop 1
}

start() {
	AWS_ACCESS_KEY_ID=AKIAMADEUP AWS_SECRET_ACCESS_KEY=made/up+secret controller_start 1 "$@"
	wait_for controller_has 1 '^podfence_aws_roles\{kind="node"\} 2'
}

cpu_us() { on_node cut -d' ' -f1 "/proc/$(job_pid controller-1)/schedstat" | awk '{ printf "%d", $1 / 1000 }'; }

# reviews ENTRIES COUNT: over one connection, 200 a second at most.
reviews() {
	local review=$BATS_TEST_TMPDIR/review.json times=$BATS_TEST_TMPDIR/times url before
	many_nodes "$1" | manifest | jq -c --arg added "$(admin admin)" '{
		kind: "AdmissionReview", apiVersion: "admission.k8s.io/v1",
		request: {uid: "1", operation: "UPDATE", resource: {resource: "configmaps"}, namespace: "kube-system",
			userInfo: {username: "admin"}, oldObject: ., object: (.data.mapRoles += $added)}}' >"$review"
	url=$(controller_url aws-auth)
	on_node curl -sSfk --json "@$review" "$url" | jq -e '.response.allowed' >/dev/null
	before=$(cpu_us)
	on_node curl -sSfk --rate 200/s -H Expect: -o /dev/null -w '%{time_total}\n' --json "@$review" "$url?n=[1-$2]" >"$times"
	sort -n "$times" | awk -v entries="$1" -v cpu=$(($(cpu_us) - before)) '{ ms[NR] = $1 * 1000 } END {
		printf "%5d entries: CPU %6.2f ms, median %6.2f ms, p99 %6.2f ms, longest %6.1f ms\n",
			entries, cpu / NR / 1000, ms[int(NR / 2)], ms[int(NR * 0.99)], ms[NR] }' >&3
}

@test "between rounds of discovery" {
	start --aws-interval 1h
	on_node curl -sSf --rate 200/s -o /dev/null -w '%{time_total}\n' 'http://127.0.0.1:9761/healthz?n=[1-2000]' |
		sort -n | awk 'NR == 1980 { printf "the floor, /healthz with no TLS: p99 %.2f ms\n", $1 * 1000 }' >&3
	reviews 10 2000
	reviews 100 1000
	reviews 5000 20
}

@test "with a round every 10 s, over 5,000 instances" {
	aws_set '"padding": 4999'
	start --aws-interval 10s
	reviews 10 4000
}
