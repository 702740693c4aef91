#!/usr/bin/env bats
# Trees of quotas against a real API server, with the chart's rights and webhooks. The API server calls replica 1,
# and replica 2 leads, until the tests at the end change that.
load ../lab/lab
load controller
load quotas

setup_file() {
	quotas_lab_up
	quotas_install --set 'quotas.requireParentOf={confined}'
	controller_start 2 --lease-duration 8s
	wait_for deciding 2
	controller_start 1 --lease-duration 8s
	kubectl create clusterrole founder --verb create,get,update,delete --resource namespaces,namespaces/status,resourcequotas
	kubectl create clusterrolebinding founders --clusterrole founder --user boss --user junior --user confined
}

teardown() {
	[[ ${BATS_TEST_COMPLETED:-} ]] || tail -n 10 "$LAB_STATE"/log/controller-*.log
	lab_check
}

teardown_file() {
	controller_stop 1
	controller_stop 2
	lab_down
}

# administer USER NAMESPACE
administer() {
	kubectl -n "$2" create rolebinding "$1" --clusterrole admin --user "$1"
	wait_for kubectl auth can-i create rolebindings -n "$2" --as "$1"
}

quotas() { on_node "$PODFENCE" quotas --kubeconfig "$LAB_HOME/admin.conf" "$@"; }
figures() { quotas -n "$1" -o json | jq -c --arg resource "$2" '.namespaces[0].resources[$resource] | [.budget, .carved, .used, .left]'; }
has_event() { kubectl -n "$1" get events --field-selector reason=QuotaOvercommitted | grep -F "$2"; }
is_gone() { [[ $(send <<<"GET namespaces/$1") == 404 ]]; }

@test "a child carves a slice, and one that does not fit is refused with the figures" {
	tree carve cpu=10 carve-{a,b}
	{ budget carve-a requests.cpu=4 && pod carve-b one cpu=1; } | allowed
	budget carve-b cpu=7 | refused 'for requests.cpu: asked 7 (6 more than it holds), budget 10, carved 4, used 1, left 5'
	wait_for allocated carve requests.cpu=5
	wait_for allocated carve-a requests.cpu=4
	wait_for allocated carve-b requests.cpu=6
	expect "$(figures carve requests.cpu)" = '["10","4","1","5"]'
	budget carve-b cpu=6 | allowed
	pod carve own cpu=1m | refused 'asked 1m, budget 10, carved 10, used 0, left 0'
	expect "$(kubectl -n carve get quota tenant-quota -o json --show-managed-fields | jq -c '[.metadata.managedFields[] |
		select(.subresource != "status").manager]')" = '["curl"]'
}

@test "hole 1: a child that declares only pods stays in the pool for CPU" {
	tree h1 'cpu=2 pods=10' h1-a
	{ budget h1-a pods=5 && pods 2 h1-a; } | allowed
	pod h1-a third cpu=1 | refused 'exceeded quota of "h1" for requests.cpu'
	wait_for allocated h1-a pods=5 requests.cpu=2
}

@test "hole 2: below a namespace with no budget, a grandchild is still bounded" {
	tree h2 cpu=10 h2-a
	namespace h2-a-a h2-a | allowed
	budget h2-a-a cpu=11 | refused 'exceeded quota of "h2" for requests.cpu: asked 11, budget 10'
	budget h2-a-a cpu=10 | allowed
	wait_for allocated h2-a requests.cpu=0
}

@test "hole 3: of 18 one-CPU pods at once in three namespaces that share 6 CPU, exactly 6 are admitted" {
	tree h3 cpu=6 h3-{a,b}
	wait_for allocated h3-b requests.cpu=6
	pods 6 h3 h3-{a,b} | race 6
	expect "$(figures h3 requests.cpu)" = '["6","0","6","0"]'
}

@test "hole 4: of siblings that carve at once, only those that fit pass" {
	tree h4 cpu=10 h4-{a..f}
	for child in h4-{a..f}; do budget "$child" cpu=4; done | race 2
}

@test "hole 5: a namespace made a moment ago is bounded from its first pod" {
	tree h5 cpu=6
	for child in h5-{a,b,c}; do namespace "$child" h5; done | allowed --parallel
	pods 6 h5-{a,b,c} | race 6
	namespace h5-d h5 | allowed
	pod h5-d unstated | refused 'each container must specify it'
}

@test "hole 6: amounts past 64 bits of thousandths are exact, and no bad amount is skipped" {
	tree h6 requests.storage=7Ei h6-{a,b}
	budget h6-a requests.storage=6Ei | allowed
	budget h6-b requests.storage=1152921504606846977 | refused 'budget 7Ei, carved 6Ei, used 0, left 1Ei'
	budget h6-b requests.storage=1e30 | refused 'is more than 1e21'
	expect "$({ budget h6-b requests.storage=-1 && budget h6-b requests.storage=lots; } | send | xargs)" = '422 400'
	budget h6-b requests.storage=1152921504606846976 | allowed
}

@test "hole 7: the root raises its own budget, and a child its own slice" {
	tree h7 cpu=10 h7-a
	{ budget h7-a cpu=10 && rebudget h7 cpu=20 && rebudget h7-a cpu=20; } | allowed
	rebudget h7-a cpu=21 | refused 'asked 21 (1 more than it holds), budget 20'
}

@test "volume claims, load balancers and counts of other kinds are raced for as exactly" {
	local space
	tree kinds 'requests.storage=3Gi services.loadbalancers=1 count/secrets=1' kinds-{a,b}
	for space in kinds kinds-{a,b}; do
		wait_for allocated "$space" requests.storage=3Gi secrets=1 services.loadbalancers=1
	done
	for space in kinds kinds-{a,b}; do
		echo "POST namespaces/$space/persistentvolumeclaims "'{"metadata":{"name":"data"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1536Mi"}}}}'
	done | race 2
	for space in kinds kinds-{a,b}; do
		echo "POST namespaces/$space/services "'{"metadata":{"name":"web"},"spec":{"type":"LoadBalancer","ports":[{"port":80}]}}'
	done | race 1
	# The API server tries a refused charge again, and its last try may meet the write that lowers that quota.
	for space in kinds kinds-{a,b}; do echo "POST namespaces/$space/secrets "'{"metadata":{"name":"key"}}'; done | ALSO=409 race 1
}

@test "a dry run holds nothing, a deleted pod's share is free at once, and a pod cannot be resized past the pool" {
	tree dry cpu=2 dry-{a,b}
	DRY=1 pods 4 dry-a | race 4
	pods 2 dry-b | allowed
	DRY=1 pod dry-a more cpu=1 | refused 'left 0'
	wait_for allocated dry-a requests.cpu=0
	{ echo DELETE namespaces/dry-b/pods/pod-1 && pod dry-a more cpu=1; } | allowed
	run -1 kubectl -n dry-a patch pod more --subresource resize \
		-p '{"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "1500m"}}}]}}'
	[[ $output == *'asked 500m, budget 2'* ]]
}

@test "a cycle, an unknown parent, a move that does not fit and the deletion of a parent are refused" {
	tree shape cpu=4 shape-a
	tree other cpu=1 other-a
	{ namespace shape-a-a shape-a && pods 2 shape-a-a; } | allowed
	reparent shape shape-a-a | refused 'would make a cycle'
	namespace shape-b nowhere | refused 'unknown parent'
	namespace shape-b kube-system | refused 'cannot be in a tree'
	reparent shape-a other | refused 'exceeded quota of "other" for requests.cpu: asked 2'
	refused 'is the parent of "shape-a"' <<<'DELETE namespaces/shape'
	refused 'is the parent of "shape-a-a"' <<<'DELETE namespaces/shape-a'
	{ PREFIX=last pods 2 shape && reparent shape-a-a shape; } | allowed
}

@test "only who administers the parent may join it, leave it, or raise or remove a budget under it" {
	local why='authority over the parent "acme"'
	tree acme 'cpu=10 pods=10'
	tree rival cpu=10
	administer boss acme
	namespace acme-a acme | AS=junior refused "$why"
	{ namespace acme-a acme && budget acme-a cpu=4 pods=4; } | AS=boss allowed
	administer junior acme-a
	administer junior rival
	reparent acme-a | AS=junior refused "$why"
	reparent acme-a '' status | AS=junior refused "$why"
	reparent acme-a rival | AS=junior refused "$why"
	reparent acme-a rival | AS=boss refused 'authority over the parent "rival"'
	AS=junior refused "$why" <<<'DELETE namespaces/acme-a/resourcequotas/tenant-quota'
	rebudget acme-a cpu=5 pods=4 | AS=junior refused "$why"
	rebudget acme-a cpu=4 | AS=junior refused "$why"
	rebudget acme-a cpu=3 pods=4 | AS=junior allowed
	{ echo DELETE namespaces/acme-a/resourcequotas/tenant-quota && reparent acme-a; } | AS=boss allowed
}

@test "a named group can have no namespace outside a tree" {
	tree yard cpu=1
	administer confined yard
	namespace free | AS=confined refused 'must have the label podfence/parent'
	namespace yard-a yard | AS=confined allowed
	reparent yard-a | AS=confined refused 'must have the label podfence/parent'
	namespace free | AS=boss allowed
}

@test "the allocated quota is restored after an edit or deletion, and goes when its namespace leaves" {
	tree keep cpu=3 keep-{a,b}
	wait_for allocated keep-a requests.cpu=3
	kubectl -n keep-a patch quota tenant-quota-allocated -p '{"spec": {"hard": {"requests.cpu": "99", "pods": "1"}}}'
	wait_for allocated keep-a requests.cpu=3
	allowed <<<'DELETE namespaces/keep-a/resourcequotas/tenant-quota-allocated'
	wait_for allocated keep-a requests.cpu=3
	{ budget keep-b cpu=1 && reparent keep-a && echo DELETE namespaces/keep-b; } | allowed
	wait_for unallocated keep-a
	wait_for is_gone keep-b
	wait_for unallocated keep
}

@test "in a burst of pods, the other members' quotas are not written for each pod" {
	local number writes began
	tree burst cpu=100 burst-{a,b,c,d}
	wait_for allocated burst-d requests.cpu=100
	writes=$(metric 2 writes_total) began=$SECONDS
	for number in {1..40}; do pod burst-a "pod-$number" cpu=1; done | allowed
	# A busy machine's pauses may end the burst, which adds a round for each half second.
	expect $(($(metric 2 writes_total) - writes)) -le $((4 * (2 * (SECONDS - began) + 3)))
	wait_for allocated burst-d requests.cpu=60
}

@test "a parent lowered below its children evicts nothing, admits nothing more, and is reported" {
	tree low cpu=10 low-a
	{ budget low-a cpu=8 && pods 4 low-a && rebudget low cpu=3; } | allowed
	wait_for has_event low 'requests.cpu: budget 3, carved 8, used 0, left -5'
	controller_has 2 '^podfence_quota_overcommitted\{namespace="low"\} 1'
	pod low-a more cpu=1 | refused 'exceeded quota of "low"'
	expect "$(kubectl -n low-a get pods -o name | wc -l)" -eq 4
	run -1 on_node "$PODFENCE" audit --kubeconfig "$LAB_HOME/admin.conf" -n low --fail-on medium
	[[ $output == *quota-overcommitted* ]]
	rebudget low cpu=8 | allowed
	wait_for controller_lacks 2 '^podfence_quota_overcommitted\{'
}

@test "LimitRange defaults count at admission, and manifests come to what the API server charges" {
	local file=$BATS_TEST_DIRNAME/../cli/quotas/defaults.yaml
	local used='.namespaces[] | select(.name == "defaults-a").resources | map_values(.used)'
	kubectl create -f "$file"
	wait_for allocated defaults-a limits.cpu=20 limits.memory=20Gi pods=20 requests.cpu=10 requests.memory=10Gi
	charged() { diff <(quotas -f "$file" -o json | jq -S "$used") <(kubectl -n defaults-a get quota tenant-quota-allocated -o json | jq -S .status.used); }
	wait_for charged
	diff <(quotas -f "$file" -o json | jq -S "$used") <(quotas -n defaults -o json | jq -S "$used")
	rebudget defaults "cpu=$(quotas -f "$file" -o json | jq -r "$used"' | .["requests.cpu"]')" | allowed
	pod defaults-a unstated | refused 'for requests.cpu: asked 250m'
}

@test "an absurd amount that a stranger has stored stops no tree" {
	tree odd cpu=2 odd-a
	{
		namespace stranger
		echo 'POST namespaces/stranger/persistentvolumeclaims {"metadata":{"name":"negative"},"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1","other":"-1"}}}}'
		pod stranger long "cpu=$(printf '1%.0s' {1..300})"
	} | allowed
	pods 3 odd-a | race 2
	run -1 grep 'counting only part' "$LAB_STATE"/log/controller-*.log
}

@test "a budget can neither start with a scope nor gain one" {
	local scope='"scopeSelector":{"matchExpressions":[{"scopeName":"Terminating","operator":"Exists"}]},"hard"'
	tree scoped cpu=2 scoped-a
	budget scoped-a cpu=1 | sed "s/\"hard\"/$scope/" | refused 'cannot have scopes'
	budget scoped-a cpu=1 | allowed
	rebudget scoped-a cpu=1 | sed "s/\"hard\"/$scope/" | refused 'cannot have scopes'
}

@test "every spelling of a quantity means what it means to the API server" {
	local spelling number=0 ours theirs
	cd "$BATS_TEST_TMPDIR"
	for spelling in {0,1,+7,007,1.,.5,0.0001,1.5,12345678901234567.891}{,n,u,m,k,Ki,Gi,Ei,e3,E-2,e+1,e-20} \
		{1,0.75,999}{M,G,T,P,E,Mi,Ti,Pi} 9223372036854775808 -0 . + Ki Ei m e3 e-12 -1 -1n \
		1K 1ki 1KiB 1e 1e1.5 1e3m 1..2 1,5 0x10 1_000 --1 1i; do
		number=$((number + 1))
		budget default "memory=$spelling" | sed 's|resourcequotas|&?dryRun=All|' >>requests
		printf -- '---\n{apiVersion: v1, kind: Namespace, metadata: {name: n%s, labels: {podfence/parent: top}}}\n' "$number" >>spaces.yaml
		printf '{"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"namespace": "n%s", "name": "tenant-quota"}, "spec": {"hard": {"memory": "%s"}}}\n' \
			"$number" "$spelling" >>spelled.json
	done
	send <requests >statuses
	expect "$(grep -c 201 statuses)" -gt 120
	expect "$(grep -vc 201 statuses)" -gt 12
	# The API server's canonical form has digits and a suffix alone, and ours must equal it in value.
	jq -c 'select(.kind == "ResourceQuota") | {apiVersion, kind, spec,
		metadata: {name: .metadata.name, namespace: ("n" + (input_filename | sub(".*/"; "")))}}' "$LAB_STATE"/answers/* >canonical.json
	budgets() { "$PODFENCE" quotas -f spaces.yaml -f "$1" -o json 2>/dev/null | jq -r '.namespaces[] | "\(.name) \(.resources[].budget)"'; }
	ours=$(budgets spelled.json) theirs=$(budgets canonical.json)
	expect "$(wc -l <<<"$ours")" -eq "$(grep -c 201 statuses)"
	diff <(echo "$ours") <(echo "$theirs")
}

@test "a forged review reserves nothing and learns nothing, even with the URL that a failed call shows" {
	local review='{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE",
		"resource": {"resource": "pods"}, "namespace": "carve-a", "object": {"metadata": {"name": "forged"},
		"spec": {"containers": [{"resources": {"requests": {"cpu": "4"}}}]}}}}' path replica
	for path in '' members quotas/members; do
		run -22 on_node curl -sk --fail-with-body --json "$review" "https://127.0.0.1:$(controller_port 2)/$path"
		[[ $output != *carve* && $output != *allowed* ]]
	done
	path=$(controller_url quotas)
	for replica in 1 2; do
		run -0 on_node curl -sk --json "$review" "https://127.0.0.1:$(controller_port "$replica")/${path#https://*/}?timeout=1s"
		[[ $output == *'"allowed":false'*'cannot decide yet'* && $output != *carve* ]]
	done
	pod carve-a real cpu=4 | allowed
}

@test "exactly 6 of 18 pods are admitted while the leader hands over" {
	tree hand cpu=6 hand-{a,b}
	job_signal controller-2 TERM
	pods 6 hand hand-{a,b} | race 6
	job_wait controller-2
	wait_for deciding 1
}

@test "exactly 6 pods are admitted across the leader's crash, and a reservation outlives it" {
	controller_start 2 --lease-duration 8s
	controller_stop 1
	wait_for deciding 2
	controller_start 1 --lease-duration 8s
	tree lead cpu=7 lead-{a,b}
	# Another webhook refuses this pod after we have admitted it, which to us looks like a slow write.
	kubectl create -f - <<-END
		{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: other},
		 webhooks: [{name: other.example.com, admissionReviewVersions: [v1], sideEffects: None,
		  clientConfig: {url: "https://127.0.0.1:1/"}, matchConditions: [{name: doomed, expression: "request.name == 'doomed'"}],
		  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}
	END
	doomed() { [[ $(pod lead-a doomed cpu=1 | send) == 500 ]]; }
	DRY=1 RETRIES=0 wait_for doomed
	RETRIES=0 doomed
	pods 1 lead-{a,b} | allowed
	controller_stop 2 KILL
	PREFIX=late pods 6 lead lead-{a,b} | race 4
	deciding 1
	messages | grep -F 'is reserved for requests that were just admitted'
}

@test "namespaces outside any tree do not wait for the controller, and members are refused without it" {
	controller_stop 1
	{ namespace outside && budget outside cpu=1 && pod outside one cpu=1 && echo DELETE namespaces/outside; } | allowed
	expect "$({ pod h7 one cpu=1 && pod h7-a one cpu=1; } | RETRIES=0 send | xargs)" = '500 500'
	messages | grep -F /members/
	run ! grep voucher "$LAB_STATE"/answers/*
}

@test "a reservation that is never stored expires, and the buffer adds to pools but not to slices" {
	quotas_install --set quotas.bufferPercent=20
	controller_start 1 --quota-reservation 1s
	wait_for deciding 1
	wait_for controller_has 1 '^podfence_quota_reservations 0'
	pod lead-a seventh cpu=1 | allowed
	tree buffer cpu=10 buffer-{a,b}
	budget buffer-a cpu=11 | refused 'left 10'
	wait_for allocated buffer-a requests.cpu=12
	pod buffer-a large cpu=12 | allowed
	pod buffer-b small cpu=1m | refused 'the buffer of 20% raises the budget to 12'
	controller_stop 1
	controller_start 1 --quota-buffer-until 2020-01-01
	wait_for allocated buffer-a requests.cpu=10
}

@test "when the feature is turned off or the chart uninstalled, every allocated quota goes, and no budget" {
	local budgets
	names() { kubectl get quota -A --field-selector "metadata.name=$1" -o name | wc -l; }
	none_left() { (($(names tenant-quota-allocated) == 0)); }
	wait_for is_gone outside
	budgets=$(names tenant-quota)
	expect "$(names tenant-quota-allocated)" -gt 30
	# What Helm does in either case.
	helm template podfence "$LAB_PROJECT/deploy/chart" -n kube-system --kube-version 1.34.0 --set quotas.enabled=true \
		--show-only templates/quotas.yaml | kubectl delete -f -
	wait_for none_left
	expect "$(names tenant-quota)" -eq "$budgets"
}
