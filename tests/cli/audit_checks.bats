#!/usr/bin/env bats
# Each check of `podfence audit`, on manifests.
load audit

aws_auth() { object v1 ConfigMap kube-system/aws-auth "data: {$1}"; }
store() { object external-secrets.io/v1 ClusterSecretStore "$1" "spec: {conditions: [$2]}"; }
secret() { object external-secrets.io/v1 ExternalSecret "$1" "spec: {$2}"; }
uses() { secret "$1" "secretStoreRef: {kind: ClusterSecretStore, name: $2}"; }

folded_into_admin() {
	object rbac.authorization.k8s.io/v1 ClusterRole secrets-edit \
		"rules: [{apiGroups: [external-secrets.io], resources: [$1], verbs: [create]}]" \
		'rbac.authorization.k8s.io/aggregate-to-admin: "true"'
}

@test "a sound tenant has no finding at any severity" {
	audit_exits 0 -f "$FIXTURES/sound" --fail-on info
	same "$(unexamined)"
}

@test "every way out of the leaky cluster is found, worst first, with its place and fix" {
	audit_exits 1 -f "$FIXTURES/leaky"
	same "$(findings)" \
		'aws-auth critical ConfigMap kube-system/aws-auth' \
		'exempt-relay high Deployment kube-system/ingress' \
		'guard-bypass critical CronJob team-b/builder' \
		'host-network critical Deployment team-b/sniffer' \
		'psa-unenforced high Namespace team-b/team-b' \
		'psa-unpinned low Namespace team-c/team-c' \
		'psa-violation medium StatefulSet team-c/db' \
		'quota-missing low Namespace team-b/team-b' \
		'quota-missing low Namespace team-c/team-c' \
		'rbac-aggregation high ClusterRole /external-secrets-edit' \
		'secret-store-open high ClusterSecretStore /vault' \
		'secret-store-reach high Group team-c/team-c' \
		'secret-store-stalled medium ExternalSecret team-c/password'
	same "$(field guard-bypass '"\(.file):\(.line)"')" "$FIXTURES/leaky/workloads.yaml:16"
	same "$(jq -r '.findings[].severity' "$REPORT" | uniq)" critical high medium low
	jq -e 'all(.findings[]; .message != "" and .fix != "" and .line > 0)' "$REPORT"
}

@test "every check has a section in the docs" {
	local check count=0
	audit_exits 1 -f "$FIXTURES/leaky" -o sarif
	for check in $(jq -r '.runs[0].tool.driver.rules[].id' "$REPORT"); do
		grep -qx "## $check" "$FIXTURES/../../../docs/checks.md"
		count=$((count + 1))
	done
	((count >= 12))
}

@test "--fail-on moves the bar" {
	tenant a baseline latest | audit_exits 0 -f - --fail-on medium
	tenant a baseline latest | audit_exits 1 -f - --fail-on low
	tenant a privileged | audit_exits 1 -f -
	tenant a privileged | audit_exits 0 -f - --fail-on critical
}

@test "each namespace gets the strictest level that it could enforce" {
	local locked='securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false,
		seccompProfile: {type: RuntimeDefault}, capabilities: {drop: [ALL]}}'
	{
		tenant a && pod a/locked '' "$locked"
		tenant b && pod b/locked '' "$locked" && pod b/plain
		tenant c && pod c/plain && pod c/host 'hostIPC: true'
	} | audit_exits 1 -f -
	same "$(jq -r '.namespaces[] | "\(.name) \(.strictest) \(.blocker)"' "$REPORT")" \
		'a restricted null' 'b baseline Pod/plain' 'c privileged Pod/host'
}

@test "--kubernetes-version says what latest means" {
	local input
	input=$(tenant a baseline latest && pod a/web '' 'livenessProbe: {tcpSocket: {host: localhost, port: 1}}')
	audit_exits 0 -f - --kubernetes-version 1.33 <<<"$input"
	audit_exits 1 -f - --kubernetes-version v1.34.2 <<<"$input"
	same "$(findings psa-v)" 'psa-violation high Pod a/web'
	audit_exits 2 -f - --kubernetes-version new <<<"$input"
}

@test "the policy is the one named, else the installed one, else the default" {
	local input exempt='exempt: [{namespace: kube-system}, {namespace: monitoring}]'
	input=$(pod monitoring/agent 'hostNetwork: true')
	audit_exits 1 -f - <<<"$input"
	audit_exits 0 -f - -f <(policy_map kube-system "$exempt") <<<"$input"
	audit_exits 0 -f - --policy <(echo "$exempt") <<<"$input"
	audit_exits 1 -f - -f <(policy_map kube-system "$exempt") --policy /dev/null <<<"$input"
	audit_exits 2 -f - -f <(policy_map kube-system 'exempts: []') <<<"$input"
	[[ $(unexamined) == *'policy.yaml:1: unknown key "exempts"'* ]]
}

@test "a tenant's copy of the policy counts for nothing" {
	local input
	input=$(pod a/web 'hostNetwork: true' && policy_map a 'exempt: [{namespace: a}]')
	audit_exits 1 -f - <<<"$input"
	[[ $(unexamined) == *'not taken as the policy'* ]]
	audit_exits 0 -f - <<<"$input" \
		-f <(binding ClusterRoleBinding podfence podfence 'kind: ServiceAccount, namespace: a, name: podfence')
}

@test "podfence's own manifest is quiet" {
	audit_exits 0 -f "$FIXTURES/../../../deploy/podfence.yaml" --fail-on info
	same "$(jq -r .summary.policy "$REPORT")" 'ConfigMap kube-system/podfence'
}

@test "podfence's own namespace is not told to enforce a level that would refuse its agents" {
	{
		object v1 Namespace guard && policy_map guard '' &&
			binding ClusterRoleBinding podfence podfence 'kind: ServiceAccount, namespace: guard, name: podfence'
	} | audit_exits 0 -f - --fail-on info
}

@test "the printed fix ends exempt-relay" {
	audit_exits 1 -f "$FIXTURES/leaky/workloads.yaml"
	echo "neverExempt: [$(field exempt-relay .fix | grep -o '{.*}')]" >"$BATS_TEST_TMPDIR/policy.yaml"
	audit_exits 1 -f "$FIXTURES/leaky/workloads.yaml" --policy "$BATS_TEST_TMPDIR/policy.yaml"
	same "$(findings exempt-relay)"
}

@test "what is defined elsewhere is listed as not examined" {
	{ pod a/web && binding RoleBinding a/deployers deployer 'kind: User, name: ci'; } | audit_exits 0 -f -
	same "$(jq -r '.unexamined[] | "\(.kind) \(.name)"' "$REPORT")" 'Namespace a' 'RoleBinding deployers'
}

@test "a compute quota needs a default for each resource" {
	local quota
	quota=$(tenant a && object v1 ResourceQuota a/compute 'spec: {hard: {memory: 1Gi, limits.cpu: 1}}')
	limits() { object v1 LimitRange a/limits "spec: {limits: [$1]}"; }
	audit_exits 0 -f - -f <(limits '{type: Container, max: {cpu: 1}, min: {memory: 1}}') --fail-on low <<<"$quota"
	audit_exits 0 -f - -f <(limits '{type: Container, defaultRequest: {cpu: 1, memory: 1}}') <<<"$quota"
	[[ $(field quota-missing .message) == 'Its quota limits limits.cpu, but'* ]]
	audit_exits 0 -f - -f <(limits '{type: Pod, max: {cpu: 1, memory: 1}}') <<<"$quota"
	[[ $(field quota-missing .message) == 'Its quota limits requests.memory, limits.cpu, but'* ]]
}

@test "a store is open by any condition that takes every name" {
	{
		store none ''
		store empty-selector '{namespaces: [a], namespaceSelector: {}}'
		store any-name '{namespaces: [a]}, {namespaceRegexes: [".*"]}'
		store named '{namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: Exists}]}}'
		store closed-list '{namespaces: [a]}'
		store closed-label '{namespaceSelector: {matchLabels: {vault: "yes"}}}'
		store closed-pattern '{namespaceRegexes: ["^team-", "^(a+)+b$"]}'
		store closed-to-all '{}'
	} | audit_exits 1 -f -
	same "$(field secret-store-open .name)" any-name empty-selector named none
}

@test "a pattern that Go cannot compile is an error" {
	{ store a '{namespaceRegexes: ["^(?!kube-)"]}' && store b '{namespaceRegexes: ["*"]}'; } | audit_exits 2 -f -
	same "$(unexamined | grep -c 'is not valid')" 2
}

@test "an ExternalSecret stalls when no condition admits it" {
	{
		tenant not-dev-x && tenant labelled baseline v1.34 'vault: "yes"' && tenant named && tenant other
		store vault '{namespaceRegexes: [dev], namespaceSelector: {matchLabels: {vault: "yes"}}},
			{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: named}}}'
		for namespace in not-dev-x labelled named other elsewhere; do uses $namespace/key vault; done
		secret named/by-item 'data: [{sourceRef: {storeRef: {name: vault}}}]'
		secret named/generated 'dataFrom: [{sourceRef: {generatorRef: {name: password}}}]'
	} | audit_exits 0 -f -
	same "$(findings secret-store)" \
		'secret-store-stalled medium ExternalSecret named/by-item' \
		'secret-store-stalled medium ExternalSecret other/key'
	[[ $(unexamined) == *"depends on its namespace's labels"* && $(unexamined) == *'who may write one'* ]]
}

@test "reach is high for a shared store and low for a namespace's own" {
	{
		tenant a && tenant b && tenant c && tenant d && tenant e && folded_into_admin pushsecrets
		store shared '{namespaces: [a, b]}' && store own '{namespaces: [c]}'
		object external-secrets.io/v1 SecretStore d/borrowed 'spec: {provider: {aws: {region: x}}}'
		object external-secrets.io/v1 SecretStore e/own 'spec: {provider: {aws: {auth: {jwt: {}}}}}'
		pod operators/eso 'serviceAccountName: eso' | sed 's|image: web|image: ghcr.io/external-secrets/external-secrets|'
		binding ClusterRoleBinding eso secrets-edit 'kind: ServiceAccount, namespace: operators, name: eso'
	} | audit_exits 1 -f -
	same "$(findings secret-store)" 'secret-store-reach high Group a/a' 'secret-store-reach high Group b/b' \
		'secret-store-reach high Group d/d' 'secret-store-reach low Group c/c'
	same "$(field secret-store-reach .message | cut -d' ' -f2 | uniq)" write
}

@test "reach follows every form of condition" {
	{
		tenant dev-a baseline v1.34 'tier: one' && tenant de baseline v1.34 'tier: two' && tenant x-dev
		folded_into_admin externalsecrets && binding RoleBinding elsewhere/admins admin 'kind: Group, name: elsewhere'
		store anchored '{namespaceRegexes: ["^dev-.*"]}' && store optional '{namespaceRegexes: ["^dev?$"]}'
		store either '{namespaceRegexes: ["^dev|-dev"]}' && store label '{namespaceSelector: {matchLabels: {tier: two}}}'
		store among '{namespaceSelector: {matchExpressions: [{key: tier, operator: In, values: [one, two]}]}}'
		store without '{namespaceSelector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}}'
	} | audit_exits 1 -f -
	same "$(field secret-store-reach '"\(.message | split(" ")[-1]) \(.name)"' | sort)" 'among de' 'among dev-a' \
		'anchored dev-a' 'either dev-a' 'either x-dev' 'label de' 'optional de' 'without x-dev'
	same "$(unexamined | grep -c 'whose labels are not known')" 3
}

@test "aws-auth: a sound one is quiet" {
	aws_auth 'mapAccounts: "[111122223333]", mapUsers: "[{userarn: arn:aws:iam::111122223333:user/ops/ci}]",
		mapRoles: "[{roleARN: ARN:AWS-CN:IAM::111122223333:role/Nodes, username: \"system:node:{{SessionName}}\",
		groups: [system:bootstrappers, system:nodes, system:node-proxier]},
		{rolearn: arn:aws:iam::111122223333:role/admin, groups: [system:masters]}]"' |
		audit_exits 0 -f - --fail-on info
}

@test "aws-auth: each fault is named" {
	local role=arn:aws:iam::111122223333:role node='username: \"system:node:{{EC2PrivateDNSName}}\"'
	faults() {
		aws_auth "$1" | audit_exits 1 -f - --fail-on low
		[[ $(field aws-auth '"\(.severity) \(.message)"') == $2*"$3"* ]]
	}
	faults '' high 'It is empty'
	faults 'mapRoles: "[]"' high 'It is empty'
	faults 'mapRoles: "- a\n b: ["' high 'mapRoles is malformed'
	faults 'mapUsers: "userarn: x"' high 'it is not a list'
	faults "mapRoles: \"[{rolearn: $role/a, groups: system:nodes}]\"" high 'groups must be a list'
	faults 'mapRoles: "[{role_arn: x}]"' medium 'it has no ARN'
	faults "mapRoles: \"[{rolearn: $role/path/a}]\"" medium 'without their IAM path'
	faults "mapRoles: \"[{rolearn: $role/path/a, $node}]\"" high 'without their IAM path'
	faults "mapRoles: \"[{rolearn: $role/team-*}]\"" medium 'no wildcards'
	faults 'mapRoles: "[{rolearn: arn:aws:sts::111122223333:assumed-role/a/b}]"' medium 'names a session'
	faults 'mapRoles: "[{rolearn: arn:aws:iam::111122223333:instance-profile/a}]"' medium 'not the ARN of'
	faults "mapRoles: \"[{rolearn: $role/a}, {rolearn: $role/A}]\"" low 'takes its place'
	faults "mapRoles: \"[{rolearn: $role/a, $node, groups: [system:bootstrappers]}]\"" high 'cannot join'
	faults "mapRoles: \"[{rolearn: $role/a, $node, groups: [system:nodes, ops]}]\"" high "node's groups: ops"
	faults "mapRoles: \"[{rolearn: $role/a, $node}, {rolearn: $role/a, groups: [system:masters]}]\"" critical masters
	faults "mapRoles: \"[{rolearn: $role/a, $node, groups: [system:masters], Groups: [system:nodes]}]\"" critical masters
}
