#!/usr/bin/env bats
# `podfence audit` on a real API server. The tests build on each other. Bare CRDs stand in for External Secrets.
load ../lab/lab
load ../cli/audit
export AUDIT_THROUGH=on_node

setup_file() { lab_up api; }

definition() {
	local plural=${1,,}s
	object apiextensions.k8s.io/v1 CustomResourceDefinition "$plural.external-secrets.io" "spec: {
		group: external-secrets.io, scope: $2, names: {kind: $1, plural: $plural}, versions: [{name: v1, served: true,
		storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}"
}

# tries GROUP NAMESPACE: whether a member of the group may create the object on standard input.
tries() { kubectl --as member --as-group "$1" -n "$2" create --dry-run=server -f -; }
may_create() { kubectl auth can-i --as member --as-group "$1" -n "$1" create "$2"; }
may_not_create() { [[ $(may_create "$@") == no ]]; }
has_pods() { (($(kubectl -n "$1" get pods -o name | wc -l) >= $2)); }
# All that does not depend on there being a cluster.
comparable() { jq -r '.findings[] | select(.namespace != "default") | "\(.check) \(.severity) \(.kind) \(.namespace)/\(.name)"' "$REPORT"; }

@test "a stock cluster has one finding: its default namespace enforces nothing" {
	wait_for kubectl get serviceaccount default
	audit_exits 1
	same "$(findings)" 'psa-unenforced high Namespace default/default'
	same "$(unexamined)"
}

@test "a privileged pod is admitted until the printed command is run" {
	local hostile fix
	hostile=$(pod web 'hostNetwork: true' 'securityContext: {privileged: true}')
	binding RoleBinding default/editors edit 'kind: Group, name: default' | kubectl create -f -
	wait_for may_create default pods
	tries default default <<<"$hostile"
	audit_exits 1
	read -ra fix < <(field psa-unenforced .fix)
	"${fix[@]}"
	refused() { [[ $(tries default default <<<"$hostile" 2>&1) == *'violates PodSecurity'* ]]; }
	wait_for refused
	audit_exits 0 --fail-on info
}

@test "a cluster, its manifests and its dump give the same findings" {
	local live
	{ definition ClusterSecretStore Cluster && definition ExternalSecret Namespaced; } | kubectl create -f -
	kubectl wait --for condition=established --timeout "${LAB_TIMEOUT}s" crd --all
	kubectl create -f "$FIXTURES/leaky/namespaces.yaml"
	kubectl apply -f "$FIXTURES/leaky" -f "$FIXTURES/sound"
	wait_for has_pods team-b 3
	wait_for may_create team-c externalsecrets
	audit_exits 1
	live=$(comparable)
	same "$(findings host-network)" 'host-network critical Deployment team-b/sniffer'
	expect "$(wc -l <<<"$live")" -eq 14

	audit_exits 1 -f "$FIXTURES/leaky" -f "$FIXTURES/sound"
	same "$(comparable)" "$live"
	kubectl get -A -o yaml --show-managed-fields "$(printf %s, all namespaces configmaps quota limits {cluster,}role{,binding}s \
		clustersecretstores)externalsecrets" | audit_exits 1 -f -
	same "$(comparable)" "$live"
}

@test "-n limits the report to one namespace" {
	audit_exits 1 -n team-b
	same "$(jq -r '.findings[].namespace, .namespaces[].name' "$REPORT" | uniq)" team-b
	audit_exits 2 -n team-z
}

@test "a pod that a tightened label left running is a violation until it is gone" {
	kubectl label namespace team-b pod-security.kubernetes.io/enforce=baseline
	kubectl -n team-b delete deployment/sniffer cronjob/builder --cascade=orphan
	audit_exits 1 -n team-b
	[[ $(findings psa-violation) == 'psa-violation high Deployment team-b/sniffer'* ]]
	kubectl -n team-b delete replicasets --all --cascade=foreground
	audit_exits 0 -n team-b
}

@test "a tenant may ask for the vault's secrets, and closing the store ends both findings" {
	object external-secrets.io/v1 ExternalSecret loot 'spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}' |
		kubectl --as member --as-group team-a -n team-a create -f -
	kubectl patch clustersecretstore vault --type merge -p '{"spec": {"conditions": [{"namespaces": ["team-c"]}]}}'
	audit_exits 1
	same "$(findings secret-store)" 'secret-store-reach low Group team-c/team-c' \
		'secret-store-stalled medium ExternalSecret team-a/loot' 'secret-store-stalled medium ExternalSecret team-c/password'
}

@test "removing a binding, or the aggregation label, ends the permission and the reach" {
	binding ClusterRoleBinding ci external-secrets-edit 'kind: Group, name: ci' | kubectl create -f -
	wait_for may_create ci externalsecrets
	audit_exits 1
	same "$(field secret-store-reach 'select(.name == "ci").fix')" 'Take the subject out of ClusterRoleBinding ci'
	kubectl patch clusterrolebinding ci --type merge -p '{"subjects": []}'
	kubectl label clusterrole external-secrets-edit rbac.authorization.k8s.io/aggregate-to-admin-
	wait_for may_not_create ci externalsecrets
	wait_for may_not_create team-c externalsecrets
	audit_exits 1
	same "$(findings '(secret-store-reach|rbac)')"
}

@test "a node is unguarded unless podfence's own agent is ready on it" {
	agent() {
		pod "$1/agent-$2" "nodeName: $2" '' 'app.kubernetes.io/name: podfence, app.kubernetes.io/component: agent' |
			kubectl create -f -
		kubectl -n "$1" patch pod "agent-$2" --subresource status --type merge \
			-p '{"status": {"conditions": [{"type": "Ready", "status": "'"$3"'"}]}}'
	}
	{
		for node in bare guarded posed starting; do object v1 Node $node; done
		object v1 Node serverless '' 'eks.amazonaws.com/compute-type: fargate'
	} | kubectl create -f -
	agent kube-system guarded True && agent kube-system starting False && agent team-a posed True
	audit_exits 1
	same "$(field guard-missing .name)" bare posed starting
	policy_map kube-system 'mode: disabled' | kubectl create -f -
	audit_exits 1
	same "$(field guard-missing .name)" bare posed starting podfence
}

as_user() { kubectl config view --raw -o json | jq --arg user "$1" '.users[0].user.as = $user' >"$BATS_TEST_TMPDIR/$1.conf"; }

@test "the role in the docs is enough" {
	sed -n '/^apiVersion: rbac/,/^```/p' "$BATS_TEST_DIRNAME/../../docs/audit.md" | sed '$d' | kubectl create -f -
	kubectl create clusterrolebinding auditor --clusterrole podfence-audit --user auditor
	wait_for kubectl auth can-i list nodes --as auditor
	as_user auditor
	audit_exits 1 --kubeconfig "$BATS_TEST_TMPDIR/auditor.conf"
	same "$(unexamined)"
	same "$(jq -r .summary.policy "$REPORT")" 'ConfigMap kube-system/podfence'
}

@test "a kind that may not be listed is not examined, and nothing is concluded from its absence" {
	kubectl create clusterrole viewer --verb list --resource namespaces,nodes,deployments,externalsecrets
	kubectl create clusterrolebinding viewer --clusterrole viewer --user viewer
	wait_for kubectl auth can-i list nodes --as viewer
	as_user viewer
	audit_exits 2 --kubeconfig "$BATS_TEST_TMPDIR/viewer.conf"
	same "$(findings)" 'exempt-relay high Deployment kube-system/ingress' \
		'psa-unpinned low Namespace team-b/team-b' 'psa-unpinned low Namespace team-c/team-c'
	unexamined | grep '^Pod:: cannot be listed: .*forbidden'
	same "$(jq -r '.namespaces[].strictest' "$REPORT" | uniq)" unknown
}

@test "kubectl reads the unusual spellings as podfence does" {
	audit_exits 1 -f "$FIXTURES/spellings.yaml"
	same "$(field host-network .name | sort)" "$(kubectl patch --local --type merge -p '{}' -o json \
		-f "$FIXTURES/spellings.yaml" | jq -r 'select(.spec.hostNetwork).metadata.name' | sort)"
}
