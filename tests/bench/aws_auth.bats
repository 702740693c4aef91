#!/usr/bin/env bats
# The time for a review of aws-auth, with discovery idle and at work, and the controller's memory.
load ../lab/lab
load ../api/controller
load ../api/aws
load measure

setup_file() {
	lab_up api
	aws_start
	aws_add_cluster
	aws_add_node_group n1
	aws_add_instance n2
	aws_auth_install --set awsAuth.clusterName=prod,awsAuth.region=eu-west-1 \
		--set "awsAuth.rejectedRoles={$IAM:role/ci,$IAM:user/ci}"
}

teardown() { controller_stop 1; }

start() {
	AWS_ACCESS_KEY_ID=AKIAMADEUP AWS_SECRET_ACCESS_KEY=made/up+secret controller_start 1 "$@"
	wait_for controller_has 1 '^podfence_aws_roles\{kind="node"\} 2'
}

# edits ENTRIES COUNT: reviews of one more entry in a map of so many.
edits() {
	local review=$BATS_TEST_TMPDIR/review.json
	many_nodes "$1" | manifest | jq -c --arg added "$(admin admin)" '{
		kind: "AdmissionReview", apiVersion: "admission.k8s.io/v1",
		request: {uid: "1", operation: "UPDATE", resource: {resource: "configmaps"}, namespace: "kube-system",
			userInfo: {username: "admin"}, oldObject: ., object: (.data.mapRoles += $added)}}' >"$review"
	reviews "$2" aws-auth "$review"
}

@test "between rounds of discovery" {
	local floor
	start --aws-interval 1h
	floor=$(bare_calls 500)
	report 'review of aws-auth' '10 entries' "$(edits 10 1000)" 'bare curl' "$floor"
	report 'review of aws-auth' '100 entries' "$(edits 100 500)" 'bare curl' "$floor"
	report 'review of aws-auth' '5000 entries' "$(edits 5000 10)" 'bare curl' "$floor"
	report 'controller, peak memory' '5000 entries' "$(peak_memory controller-1)"
}

@test "with a round every 10 s, over 5,000 instances" {
	aws_set '"padding": 4999'
	start --aws-interval 10s
	report 'review during discovery' '5000 instances' "$(edits 10 3000)"
	report 'controller, peak memory' '5000 instances' "$(peak_memory controller-1)"
}
