# The aws-auth webhook as the chart installs it, without discovery.
load ../lab/lab
load controller
load aws

install() {
	aws_auth_install --set "awsAuth.requiredRoles={$IAM:role/sso/admin}" \
		--set "awsAuth.rejectedRoles={$IAM:role/ci}" "$@"
}

usual() { node nodes && fargate pods && admin admin; }

setup_file() {
	lab_up api
	install
	controller_start 1
	wait_for refused malformed try_map '- [unclosed'
	apply_map "$(usual)"
}

setup() { store_as_eks "$(usual)"; }

@test "a sound edit is stored, with no warning" {
	run -0 apply_map "$(usual && node more && admin second)"
	expect "$output" = 'configmap/aws-auth configured'
	[[ $(stored_map) == *role/second* ]]
}

@test "a bad edit is refused, with its reason in kubectl's output and in the log" {
	refused 'would be empty' apply_map '[]'
	refused 'mapRoles is malformed' apply_map "$(usual && echo ' - rolearn: x')"
	refused "node role $IAM:role/nodes would lose its entry" apply_map "$(fargate pods && admin admin)"
	refused "Fargate role $IAM:role/pods would lose the username" apply_map "$(usual && node pods)"
	refused 'awsAuth.requiredRoles' apply_map "$(node nodes && fargate pods)"
	refused 'awsAuth.rejectedRoles' apply_map "$(usual && admin path/CI)"
	refused "a node's groups: system:masters" apply_map "$(usual && node nodes system:masters)"
	refused 'mapAccounts admits' kubectl -n kube-system patch configmap aws-auth \
		-p '{"data": {"mapAccounts": "- 123456789012"}}'
	refused 'would be empty' kubectl -n kube-system patch configmap aws-auth -p '{"data": null}'
	expect "$(stored_map)" = "$(usual)"
	controller_log 1 | grep -F "$IAM:role/nodes would lose its entry"
}

@test "it cannot be deleted, alone or with its collection" {
	refused 'Deleting it' kubectl -n kube-system delete configmap aws-auth
	refused 'Deleting it' kubectl delete --raw '/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name=aws-auth'
	expect "$(stored_map)" = "$(usual)"
}

@test "a server-side dry run tests an edit, and stores nothing" {
	refused 'would lose its entry' try_map "$(admin admin)"
	try_map "$(usual && admin second)"
	expect "$(stored_map)" = "$(usual)"
}

@test "a fault that the map already had is a warning" {
	store_as_eks "$(node nodes system:masters && admin ci)"
	run -0 apply_map "$(node nodes system:masters && admin ci && admin second)"
	[[ $output == *"Warning: aws-auth: The required role or user $IAM:role/admin has no entry"* ]]
	[[ $output == *"Warning: aws-auth: Entry 2 of mapRoles names $IAM:role/ci"* ]]
	[[ $output == *"Warning: aws-auth: The node role $IAM:role/nodes has more than"* ]]
}

@test "a map near the size limit is judged, and a long list of reasons is cut" {
	local large
	large=$(many_nodes 5000)
	manifest <<<"$large" | kubectl replace --validate=false --as eks:node-manager --as-group system:masters -f -
	manifest <<<"$large"$'\n'"$(admin admin)" | kubectl replace --validate=false -f -
	refused 'And 4994 more.' kubectl replace --validate=false -f - < <(admin admin | manifest)
}

@test "while the controller is down, only EKS edits the map, and other ConfigMaps are free" {
	controller_stop 1
	run -1 apply_map "$(usual && admin second)"
	[[ $output == *'failed calling webhook'* ]]
	store_as_eks "$(usual && node more)"
	store_as_eks '[]'
	apply_map "$(fargate pods)" --as eks:fargate-manager --as-group system:masters
	kubectl -n kube-system create configmap other
	kubectl -n kube-system delete configmap other
	kubectl -n kube-public create configmap aws-auth

	kubectl delete validatingwebhookconfiguration podfence-aws-auth
	wait_for apply_map "$(usual)"
}

@test "warnOnly allows a bad edit with its reason, and fails open" {
	warns() { try_map "$(admin admin)" 2>&1 | grep 'Warning: .*warnOnly: .*role/nodes would lose its entry'; }
	! job_running controller-1 || controller_stop 1
	install --set awsAuth.warnOnly=true
	wait_for try_map '[]'
	controller_start 1
	wait_for warns
	run -0 kubectl -n kube-system delete configmap aws-auth
	[[ $output == *'Warning: '*'Deleting it'* ]]
}

@test "settings that cannot work are refused at once" {
	local controller=(on_node timeout 60 "$PODFENCE" controller --webhook-addr :9450 --metrics-addr off --aws-auth)
	run -2 "${controller[@]}" --aws-required-role admin
	[[ $output == *'--aws-required-role: "admin" is not the ARN'* ]]
	run -2 "${controller[@]}" --aws-required-role "$IAM:role/a" --aws-rejected-role "$IAM:role/path/A"
	[[ $output == *'both required and rejected'* ]]
	run -2 "${controller[@]}" --aws-cluster prod
	[[ $output == *'needs an --aws-region'* ]]
	run -1 helm template "$LAB_PROJECT/deploy/chart" --set awsAuth.enabled=true,awsAuth.clusterName=prod
	[[ $output == *'needs awsAuth.region'* ]]
}
