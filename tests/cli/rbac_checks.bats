#!/usr/bin/env bats
# rbac-escalation and rbac-aggregation on files: what is reported, and what is not.
# tests/e2e/rbac_escalation.bats takes each kind of chain on a real node.
load rbac

setup() { cd "$BATS_TEST_TMPDIR" || return; }
chains() { field rbac-escalation '"\(.name): \([.chain[].outcome] | join(" > "))"'; }
run_pods() { rule create '' pods; }

@test "a chain crosses namespaces, and its fix is at the last binding" {
	audit_exits 1 -f "$SAMPLES"
	same "$(field rbac-escalation 'select(.name == "alice") | .severity, .chain[].outcome, .fix, .line')" critical \
		'ServiceAccount team-a/ci' 'ServiceAccount build/deployer' "the node's cloud credentials" \
		'Remove ServiceAccount build/deployer from RoleBinding kube-system/addons' 14
}

@test "rights that lead nowhere are no finding" {
	{
		tenant a && tenant b
		binding RoleBinding b/friends edit 'kind: ServiceAccount, namespace: a, name: ci'
		binding RoleBinding a/friends edit 'kind: ServiceAccount, namespace: b, name: ci'
		binding ClusterRoleBinding viewers view 'kind: Group, name: staff'
		grant roles a "$(rule create,update "$RBAC" roles,rolebindings)" "$(rule bind "$RBAC" clusterroles view,edit)"
		grant literal kube-system "$(rule create '' 'pods/*')" "$(rule create '' pods web)" "$(rule patch batch jobs)"
		grant narrow kube-system "$(rule get '' secrets one)" "$(rule patch '' configmaps lock)"
		grant bound-locally a "$(rule create,get,impersonate '' nodes/proxy,persistentvolumes,users,namespaces)"
		grant neighbour a "$(rule patch '' namespaces b)"
		grant founder - "$(rule create '' namespaces)"
		grant approver - "$(rule create,update certificates.k8s.io certificatesigningrequests,certificatesigningrequests/approval)" \
			"$(rule approve certificates.k8s.io signers example.com/mine)"
	} >in.yaml
	audit_exits 0 -f in.yaml
	same "$(findings rbac)" ''
}

@test "who runs the cluster is not reported, but a tenant who can become them is" {
	{
		tenant a
		for subject in 'User, name: root' 'User, name: "eks:addon-manager"' 'Group, name: "system:authenticated"' \
			'ServiceAccount, namespace: '{'kube-system, name: tiller','flux-system, name: '{helm,default},'b, name: web'}; do
			binding ClusterRoleBinding admins cluster-admin "kind: $subject"
		done
		grant eve flux-system "$(rule create '' serviceaccounts/token helm)"
	} >in.yaml
	audit_exits 1 -f in.yaml
	same "$(findings rbac)" 'rbac-escalation critical Group /system:authenticated' \
		'rbac-escalation critical ServiceAccount b/web' 'rbac-escalation critical ServiceAccount flux-system/default' \
		'rbac-escalation critical User flux-system/eve'
	same "$(field rbac-escalation 'select(.name == "eve") | .fix')" 'Remove User eve from RoleBinding flux-system/eve'
}

@test "a rule for the empty name allows lists and creations, and nothing that carries a name" {
	{
		grant lister - "$(rule get,list '' secrets "''")"
		grant creator kube-system "$(rule create '' pods "''")"
		grant getter - "$(rule get '' secrets "''")" "$(rule create '' pods/exec "''")"
	} >in.yaml
	audit_exits 1 -f in.yaml
	same "$(findings rbac)" 'rbac-escalation critical User /lister' 'rbac-escalation critical User kube-system/creator'
}

@test "the groups in which OpenShift and Rancher put every user are not trusted" {
	for group in system:authenticated:oauth system:cattle:authenticated; do
		binding ClusterRoleBinding everyone edit "kind: Group, name: '$group'"
	done >in.yaml
	audit_exits 1 -f in.yaml
	same "$(findings rbac)" 'rbac-escalation critical Group /system:'{authenticated:oauth,cattle:authenticated}
}

@test "the worst way out is chosen, and of those the shortest" {
	{
		tenant a
		grant a/far b "$(run_pods)"
		grant a/harmless a "$(rule patch '' namespaces)"
		grant a/near kube-system "$(run_pods)"
		grant b/last kube-system "$(run_pods)"
	} >in.yaml
	audit_exits 1 -f in.yaml
	same "$(chains | grep ^a:)" "a: ServiceAccount a/near > the node's cloud credentials"
}

@test "an account has the rights of its namespace's group, and a User can be an account" {
	{
		binding RoleBinding kube-system/all edit 'kind: Group, name: "system:serviceaccounts:a"'
		binding RoleBinding kube-system/one edit 'kind: User, name: "system:serviceaccount:b:ci"'
		grant ann a "$(rule impersonate '' serviceaccounts unbound)"
		grant bob - "$(rule create '' serviceaccounts/token ci)"
		grant cat b "$(rule create '' serviceaccounts/token other)"
	} >in.yaml
	audit_exits 1 -f in.yaml
	same "$(chains | grep -E '^(ann|bob|cat):' | sort | cut -d'>' -f1)" 'ann: Group system:serviceaccounts:a ' \
		'bob: ServiceAccount b/ci '
}

@test "the policy decides which namespaces lead out, and where podfence runs is one" {
	{
		tenant datadog && tenant guard
		policy_map guard 'exempt: [{namespace: datadog, serviceAccount: agent}]'
		object apps/v1 DaemonSet guard/podfence 'spec: {template: {spec: {containers: [{name: agent}]}}}' \
			'app.kubernetes.io/name: podfence, app.kubernetes.io/component: agent'
		grant guard/podfence - "$(rule list,watch '' pods)"
		grant datadog/agent - "$(rule get '' nodes/proxy)"
		grant guard/podfence-controller - "$(rule patch admissionregistration.k8s.io validatingwebhookconfigurations)"
		grant ann guard "$(rule update '' configmaps)"
	} >in.yaml
	audit_exits 1 -f in.yaml
	same "$(field rbac-escalation .message)" \
		'Group datadog can run code in a pod in datadog, which the guard exempts' \
		"Group guard can run code in a pod in guard, among the cluster's own components" \
		"User ann can edit podfence's policy, and so exempt itself from the guard"
}

@test "a long chain shows its ends" {
	for i in {1..12}; do binding RoleBinding "n$((i + 1))/up" edit "kind: ServiceAccount, namespace: n$i, name: a"; done >in.yaml
	grant n13/a kube-system "$(run_pods)" >>in.yaml
	audit_exits 1 -f in.yaml
	same "$(field rbac-escalation 'select(.namespace == "n1") | .chain[-3:][] | "\(.action) > \(.outcome)"')" \
		'create pods in n7 > ServiceAccount n7/a' 'take 6 more steps > ServiceAccount n13/a' \
		"create pods in kube-system > the node's cloud credentials"
}

@test "aggregation is followed through other roles and round cycles" {
	{
		cluster_role leaf "$(rule "'*'" helm.toolkit.fluxcd.io "'*'")" 'tier: extras'
		object "$RBAC/v1" ClusterRole middle "rules: [$(rule patch '' namespaces)], aggregationRule: {clusterRoleSelectors: [
			{matchLabels: {tier: extras}}, {matchLabels: {$RBAC/aggregate-to-admin: 'true'}}]}" "$RBAC/aggregate-to-view: 'true'"
		cluster_role quotas "$(rule delete '' resourcequotas)" "$RBAC/aggregate-to-admin: 'false'"
		cluster_role volumes "$(rule create '' persistentvolumes)" "$RBAC/aggregate-to-admin: 'true'"
		cluster_role widgets "$(rule create example.com widgets)" "$RBAC/aggregate-to-edit: 'true'"
	} >in.yaml
	audit_exits 1 -f in.yaml
	same "$(findings rbac)" 'rbac-aggregation high ClusterRole /leaf' 'rbac-aggregation medium ClusterRole /volumes'
	same "$(field rbac-aggregation .fix)" 'Remove the label tier from ClusterRole leaf' \
		"Remove the label $RBAC/aggregate-to-admin from ClusterRole volumes"
}
