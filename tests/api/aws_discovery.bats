# Discovery against moto. The mock refuses a call that botocore would sign differently, or that the shipped IAM
# policy does not allow, so each round that succeeds has passed both checks.
load ../lab/lab
load controller
load aws

KEYS=(AWS_ACCESS_KEY_ID=AKIAMADEUP AWS_SECRET_ACCESS_KEY=made/up+secret)
ROLES=({group,self,pods}{1,2,3} foreign ended)

# map_without [ROLE]
map_without() {
	local role
	for role in "${ROLES[@]}"; do
		case $role in
		"${1:-}") ;;
		pods*) fargate "$role" ;;
		*) node "$role" ;;
		esac
	done
}

setup_file() {
	local n id
	[[ -x $MOCK_PYTHON ]] || return 0
	lab_up api
	aws_start
	aws_add_cluster
	aws_add_instance foreign other-cluster
	id=$(aws_add_instance ended)
	aws_call ec2/terminate_instances '{"InstanceIds": ["'"$id"'"]}'
	for n in 1 2 3; do
		aws_add_node_group "group$n"
		aws_add_fargate_profile "pods$n"
		id=$(aws_add_instance "self$n")
	done
	aws_call ec2/stop_instances '{"InstanceIds": ["'"$id"'"]}'
	aws_auth_install --set awsAuth.clusterName=prod,awsAuth.region=eu-west-1
}

setup() {
	[[ -x $MOCK_PYTHON ]] || skip "moto is not in ${MOCK_PYTHON%/bin/*}; tests/setup installs it"
	aws_set
	store_as_eks "$(map_without)"
	: >"$MOCK_FILES/calls"
	: >"$LAB_STATE/log/controller-1.log"
}

teardown() {
	[[ -x $MOCK_PYTHON ]] || return 0
	controller_stop 1
	controller_log 1
	job_log aws
	lab_check
}

teardown_file() { [[ ! -x $MOCK_PYTHON ]] || lab_down; }

# start INTERVAL VARIABLE=VALUE...
start() {
	(
		for setting in "${@:2}"; do export "${setting?}"; done
		controller_start 1 --aws-interval "$1"
	)
	wait_for judges
}

judges() { try_map '[]' 2>&1 | grep -E 'denied the request|no effect'; }
logged() { controller_log 1 | grep -E -- "$1"; }
answered() { wait_for logged "msg=\"AWS answered\" ${1:-}"; }
called() { (($(aws_count "$1") >= ${2:-1})); }

@test "roles are found on every page, at AWS's own names, with just the shipped policy" {
	local role action
	start 1h "${KEYS[@]}"
	answered 'mode=CONFIG_MAP node_roles=6 fargate_roles=3'
	for role in {group,self,pods}3; do
		refused "$IAM:role/$role would lose its entry (AWS lists" try_map "$(map_without "$role")"
	done
	try_map "$(map_without foreign)"
	try_map "$(map_without ended)"
	for action in ListNodegroups ListFargateProfiles DescribeInstances; do
		called "$action 200 next-page AKIAMADEUP e...eu-west-1.amazonaws.com"
	done
	called 'GetInstanceProfile 200 .* iam.amazonaws.com' 3
	expect "$(aws_count ListAccessEntries)" -eq 0
	controller_has 1 '^podfence_aws_roles\{kind="node"\} 6'
}

@test "access entries and the authentication mode are honoured" {
	local action
	aws_set '"mode": "API_AND_CONFIG_MAP",
		"access_entries": ["'"$IAM"':user/a", "'"$IAM"':role/b", "'"$IAM"':role/eks/group1"]'
	start 300ms "${KEYS[@]}"
	answered 'mode=API_AND_CONFIG_MAP .* access_entries=3'
	try_map "$(map_without group1)"
	refused 'role/group2 would lose' try_map "$(map_without group2)"
	# The policy allows nothing that is not used.
	while read -r action; do
		called "^$action 200"
	done < <(jq -r '[.Statement[].Action] | flatten[]' "$LAB_PROJECT/deploy/aws/iam-policy.json")

	aws_set '"mode": "API"'
	answered 'mode=API '
	run -0 kubectl -n kube-system delete configmap aws-auth --dry-run=server
	[[ $output == *'Warning: aws-auth: It has no effect'* ]]
}

@test "each service's throttling is waited out within the round" {
	aws_set '"throttle": {"DescribeNodegroup": 1, "DescribeInstances": 1, "GetInstanceProfile": 1}'
	start 1h "${KEYS[@]}"
	answered '.* node_roles=6 fargate_roles=3'
	expect "$(aws_count 'Nodegroup 429|Instances 503|Profile 400')" -eq 3
	expect "$(logged 'AWS is busy' | wc -l)" -eq 3
	expect "$(aws_count DescribeCluster)" -eq 1
}

@test "while AWS hangs or answers nonsense, the last answer holds" {
	start 300ms "${KEYS[@]}"
	answered
	aws_set '"fault": "portal"'
	wait_for logged 'is not a DescribeInstancesResponse" using="the last answer"'
	aws_set '"fault": "hang"'
	wait_for test -e "$MOCK_FILES/hanging"
	refused 'role/self1 would lose its entry (AWS lists' try_map "$(map_without self1)"
	try_map "$(map_without ended)"

	store_as_eks "$(map_without && node newer)"
	refused 'role/newer would lose its entry (it was mapped after AWS last answered' try_map "$(map_without)"
	aws_set
	wait_for try_map "$(map_without)"
}

@test "while AWS has never been reached, the stored map's node entries hold" {
	start 300ms "${KEYS[@]}" AWS_ENDPOINT_URL=http://127.0.0.1:4565
	wait_for logged 'eks:DescribeCluster: .*onnect.* using="the stored map"'
	refused 'role/ended would lose its entry (the stored map has it' try_map "$(map_without ended)"
	try_map "$(map_without && admin admin)"
	controller_has 1 '^podfence_aws_discovery_answered_timestamp_seconds 0'
}

@test "a refusal makes it ask again, and a removed node group's entry can then go" {
	aws_add_node_group brief
	store_as_eks "$(map_without && node brief)"
	start 1h "${KEYS[@]}"
	answered '.* node_roles=7'
	aws_call eks/delete_nodegroup '{"clusterName": "prod", "nodegroupName": "brief"}'
	refused 'role/brief would lose' try_map "$(map_without)"
	answered '.* node_roles=6'
	try_map "$(map_without)"
}

@test "IRSA signs in once, while its credentials last" {
	start 100ms "AWS_ROLE_ARN=$IAM:role/podfence" "AWS_WEB_IDENTITY_TOKEN_FILE=$MOCK_FILES/token"
	wait_for called 'DescribeCluster 200 first ASIA' 2
	expect "$(aws_count '^sts:AssumeRoleWithWebIdentity 200 .* sts.eu-west-1.amazonaws.com')" -eq 1
	expect "$(aws_count ' 40. ')" -eq 0
}

@test "Pod Identity renews credentials that are about to expire, with the rotated token" {
	aws_set '"lifetime": 60'
	start 100ms "AWS_ENDPOINT_URL=$MOCK_URL" "AWS_CONTAINER_CREDENTIALS_FULL_URI=$MOCK_URL/v1/credentials" \
		"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=$MOCK_FILES/token"
	answered
	echo second-token >"$MOCK_FILES/token"
	: >"$MOCK_FILES/calls"
	wait_for called '^agent:Credentials 200' 3
	wait_for called 'DescribeCluster 200 first ASIAPOD[0-9]+ 127.0.0.1:4566'
	run -1 logged 'pod/secret|session\+|-token'
}

@test "a wrong key, an unknown certificate and no credentials are explained, and the metadata service is not asked" {
	start 1h "${KEYS[@]}" AWS_SECRET_ACCESS_KEY=wrong
	wait_for logged 'eks:DescribeCluster: botocore signs this differently \(HTTP 403\)'
	controller_stop 1

	start 1h "${KEYS[@]}" "AWS_CA_BUNDLE=$LAB_HOME/tls.crt"
	wait_for logged 'eks:DescribeCluster: .*certificate'
	controller_stop 1

	start 1h
	wait_for logged 'no AWS credentials'
	expect "$(aws_count ' 200 ')" -eq 0
	expect "$(mock_count any)" -eq 0
	on_node lab-client get "$MOCK4" 80
	expect "$(mock_count any)" -gt 0
}
