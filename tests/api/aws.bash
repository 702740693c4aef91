# shellcheck shell=bash
# Writing kube-system/aws-auth, with entries as EKS writes them.
IAM=arn:aws:iam::123456789012

# The chart with this feature alone, so that no right of another makes up for one that it lacks.
aws_auth_install() {
	controller_install --set awsAuth.enabled=true,controller.findings.enabled=false \
		--set newNodes.hold=false,newNodes.removeStartupTaint=false "$@"
}

# entry ROLE USERNAME GROUP...
entry() {
	echo '- groups:'
	printf '  - %s\n' "${@:3}"
	printf '  %s\n' "rolearn: $IAM:role/$1" "username: $2"
}

node() { entry "$1" 'system:node:{{EC2PrivateDNSName}}' system:bootstrappers system:nodes "${@:2}"; }
fargate() { entry "$1" 'system:node:{{SessionName}}' system:bootstrappers system:nodes system:node-proxier; }
admin() { entry "$1" admin system:masters; }

# many_nodes COUNT: n1, n2 and so on.
many_nodes() { seq "$1" | awk -v entry="$(node @)" '{ text = entry; sub("@", "n" $0, text); print text }'; }

manifest() {
	jq -Rs '{apiVersion: "v1", kind: "ConfigMap", metadata: {namespace: "kube-system", name: "aws-auth"},
		data: {mapRoles: .}}'
}

# These take the text of mapRoles, and then kubectl's flags.
apply_map() { manifest <<<"$1" | kubectl apply --validate=false -f - "${@:2}"; }
try_map() { apply_map "$@" --dry-run=server; }
store_as_eks() { apply_map "$1" --as eks:node-manager --as-group system:masters >/dev/null; }

stored_map() { kubectl -n kube-system get configmap aws-auth -o 'jsonpath={.data.mapRoles}'; }

# refused REASON COMMAND...
refused() {
	local said
	if said=$("${@:2}" 2>&1) || [[ $said != *"denied the request: "*"$1"* ]]; then
		echo "expected a refusal with \"$1\", and got: $said" >&2
		return 1
	fi
}

# ---- AWS, as tests/api/aws_mock.py plays it

# Whoever runs the tests may be signed in to AWS.
unset "${!AWS_@}"

MOCK_PYTHON=$LAB_CACHE/moto/bin/python
MOCK_URL=http://127.0.0.1:4566
MOCK_HOSTS=({ec2,eks,sts}.eu-west-1.amazonaws.com iam.amazonaws.com)

# In the lab's private copy of /etc, AWS's own names lead to the mock, and the system trusts it. sed replaces a
# link, where appending would follow it out of that copy.
aws_start() {
	local names
	export MOCK_FILES=$LAB_STATE/aws
	mkdir "$MOCK_FILES"
	printf -v names ',DNS:%s' "${MOCK_HOSTS[@]}"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=mock \
		-addext "subjectAltName=${names#,}" -keyout "$MOCK_FILES/tls.key" -out "$MOCK_FILES/tls.crt" 2>/dev/null
	cat "$MOCK_FILES"/tls.{crt,key} >"$MOCK_FILES/tls.pem"
	on_node sed -i "\$a 127.0.0.1 ${MOCK_HOSTS[*]}" /etc/hosts
	cat /etc/ssl/certs/ca-certificates.crt "$MOCK_FILES/tls.crt" >"$MOCK_FILES/bundle.crt"
	# As in the image, the bundle is alone there.
	on_node mount -t tmpfs tmpfs /etc/ssl/certs
	on_node cp "$MOCK_FILES/bundle.crt" /etc/ssl/certs/ca-certificates.crt
	echo 'first+token/=' >"$MOCK_FILES/token"
	job_start aws env MOTO_EC2_LOAD_DEFAULT_AMIS=false AWS_EC2_METADATA_DISABLED=true \
		AWS_{CONFIG,SHARED_CREDENTIALS}_FILE=/dev/null AWS_{ACCESS_KEY_ID,SECRET_ACCESS_KEY}=made-up \
		"$MOCK_PYTHON" "${BASH_SOURCE[0]%/*}/aws_mock.py" "$MOCK_FILES"
	wait_for aws_set || { job_log aws && false; }
}

aws_call() { on_node curl -fsS --max-time 100 "$MOCK_URL/mock/$1" -d "$2"; }

# aws_set [MEMBERS]: the mock's settings; those that are left out go back to their defaults.
aws_set() { aws_call set "{${1:-}}"; }

aws_add_cluster() {
	aws_call eks/create_cluster '{"name": "prod", "roleArn": "'$IAM':role/eks", "resourcesVpcConfig": {}}'
}

# Its role has a path, and it has no instance.
aws_add_node_group() {
	aws_call eks/create_nodegroup '{"clusterName": "prod", "nodegroupName": "'"$1"'", "subnets": ["s"],
		"nodeRole": "'"$IAM:role/eks/$1"'", "scalingConfig": {"minSize": 0, "maxSize": 1, "desiredSize": 0}}'
}

aws_add_fargate_profile() {
	aws_call eks/create_fargate_profile '{"clusterName": "prod", "fargateProfileName": "'"$1"'",
		"podExecutionRoleArn": "'"$IAM:role/$1"'", "selectors": [{"namespace": "a"}]}'
}

# aws_add_instance ROLE [CLUSTER]: prints its ID.
aws_add_instance() {
	local profile='"InstanceProfileName": "'"$1"'+profile"'
	{
		aws_call iam/create_role '{"RoleName": "'"$1"'", "Path": "/self/", "AssumeRolePolicyDocument": "{}"}'
		aws_call iam/create_instance_profile '{'"$profile"', "Path": "/self/"}'
		aws_call iam/add_role_to_instance_profile '{'"$profile"', "RoleName": "'"$1"'"}'
	} >/dev/null
	aws_call ec2/run_instances '{"ImageId": "ami-12345678", "MinCount": 1, "MaxCount": 1,
		"IamInstanceProfile": {"Name": "'"$1"'+profile"}, "TagSpecifications": [{"ResourceType": "instance",
		"Tags": [{"Key": "kubernetes.io/cluster/'"${2:-prod}"'", "Value": "owned"}]}]}' |
		jq -er '.Instances[0].InstanceId'
}

# aws_count PATTERN: how many calls matched. A line is "SERVICE:ACTION STATUS first|next-page KEY HOST".
aws_count() { grep -cE "$1" "$MOCK_FILES/calls" || true; }
