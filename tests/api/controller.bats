#!/usr/bin/env bats
# The controller against a real API server. Nodes and their agents are objects that the tests write.
load ../lab/lab
load controller

setup_file() {
	lab_up api
	node_add old
	namespace_add tenant
	namespace_add tools
	namespace_add watched
	wait_for second_has_passed old
	controller_install --set 'exempt[0].namespace=tools,observe={watched},controller.findings.interval=1s'
	# So that a call that fails is seen.
	failure_policy Fail
	controller_start 1
	wait_for controller_leads 1
	controller_start 2
	node_add canary
	wait_for is_held canary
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

# node_add NAME [LABELS [TAINTS]]
node_add() {
	jq -n --arg name "$1" --argjson labels "${2:-"{}"}" --argjson taints "${3:-[]}" '{apiVersion: "v1", kind: "Node",
		metadata: {name: $name, labels: ({"kubernetes.io/os": "linux"} + $labels)}, spec: {taints: $taints}}' |
		kubectl create -f - >/dev/null
}

second_has_passed() { [[ $(date -u +%FT%TZ) > $(kubectl get node "$1" -o 'jsonpath={.metadata.creationTimestamp}') ]]; }

failure_policy() {
	kubectl patch validatingwebhookconfiguration podfence-new-nodes \
		-p '{"webhooks": [{"name": "new-nodes.podfence.internal", "failurePolicy": "'"$1"'", "timeoutSeconds": 30}]}'
}

pinned_pod() { kube_pod_manifest "$1/pinned" '{"nodeName": "'"$2"'", "tolerations": [{"operator": "Exists"}]}'; }

# try_pod NAMESPACE NODE
try_pod() { pinned_pod "$@" | kubectl create --validate=false --dry-run=server -f -; }

is_held() { try_pod tenant "$1" 2>&1 | grep "denied the request: node $1 is new"; }

# bind POD NODE, in the namespace tenant, as a scheduler does.
bind() {
	jq -n --arg pod "${1#*/}" --arg node "$2" '{apiVersion: "v1", kind: "Binding", metadata: {name: $pod}, target: {name: $node}}' |
		kubectl create --raw "/api/v1/namespaces/${1%/*}/${3:-pods/${1#*/}/binding}" -f -
}

agent_on() {
	kubectl -n kube-system get pods -o json | jq -er --arg node "$1" '.items[] |
		select(.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchFields[0].values[0] == $node).metadata.name'
}

# agent_reports NODE True|False: stands in for the scheduler and the kubelet.
agent_reports() {
	local pod
	wait_for agent_on "$1"
	pod=$(agent_on "$1")
	[[ $2 == False ]] || bind "kube-system/$pod" "$1"
	kubectl -n kube-system patch pod "$pod" --subresource status -p '{"status": {"conditions": [{"type": "Ready", "status": "'"$2"'"}]}}'
}

is_recorded() { kubectl -n kube-system get configmap podfence-guarded-nodes -o 'jsonpath={.data}' | grep "\"$1\""; }
is_forgotten() { ! is_recorded "$1"; }
taints_of() { kubectl get node "$1" -o 'jsonpath={.spec.taints[*].key}'; }
is_untainted() { [[ $(taints_of "$1") != *podfence* ]]; }
restart_first() { controller_stop 1 && controller_start 1 "$@"; }
post() { on_node curl -sk --max-time 60 -w '%{http_code}' --data-binary @- "$1"; }

set_policy() { kubectl -n kube-system patch configmap podfence -p "$(jq -n --arg text "$1" '{data: {"policy.yaml": $text}}')"; }

@test "a new node takes no guarded pod, by name or by binding, and kubectl and the log say why" {
	run -1 try_pod tenant canary
	[[ $output == *'node canary is new, and podfence does not guard it yet'* ]]
	kube_pod_manifest tenant/waiting | kubectl create -f -
	run -1 bind tenant/waiting canary
	[[ $output == *'node canary is new'* ]]
	run -1 bind tenant/waiting canary bindings
	[[ $output == *'node canary is new'* ]]
	controller_log 1 | grep 'refused.*webhook=new-nodes.*namespace=tenant name=waiting user=admin.*node canary is new'
	controller_has 2 '^podfence_node_held\{node="canary"\} 1'
}

@test "a pod cannot wait for a node that has yet to join" {
	run -1 try_pod tenant future
	[[ $output == *'node future has not joined'* ]]
}

@test "what a node needs, and what is not guarded, is never held" {
	try_pod kube-system canary
	try_pod tools canary
	try_pod watched canary
	try_pod tenant old
	node_add windows '{"kubernetes.io/os": "windows"}'
	node_add fargate '{"eks.amazonaws.com/compute-type": "fargate"}'
	wait_for try_pod tenant fargate
	try_pod tenant windows
}

@test "a kubelet's mirror pod is let through, and a tenant's imitation is not" {
	local mirror
	mirror=$(pinned_pod tenant canary | jq --arg uid "$(kubectl get node canary -o 'jsonpath={.metadata.uid}')" '
		.metadata += {annotations: {"kubernetes.io/config.mirror": "1"},
		ownerReferences: [{apiVersion: "v1", kind: "Node", name: "canary", uid: $uid, controller: true}]}')
	kubectl create --validate=false --dry-run=server --as system:node:canary --as-group system:nodes -f - <<<"$mirror"
	run -1 kubectl create --validate=false --dry-run=server -f - <<<"$mirror"
	[[ $output == *'node canary is new'* ]]
}

@test "only enforce mode holds, and a broken policy leaves the last one in force" {
	local mode
	for mode in observe disabled; do
		set_policy "mode: $mode"
		wait_for try_pod tenant canary
		set_policy 'mode: enforce'
		wait_for is_held canary
	done
	set_policy 'mode: [what'
	wait_for grep 'the policy is refused' "$LAB_STATE/log/controller-1.log"
	is_held canary
	set_policy 'mode: enforce'
}

@test "a ready agent ends the hold and the taint for good, but not for a later node of that name" {
	node_add fresh '{}' '[{"key": "team", "effect": "NoSchedule"}, {"key": "podfence/not-ready", "effect": "NoSchedule"}]'
	node_add bare '{"kubernetes.io/os": "windows"}' '[{"key": "podfence/not-ready", "effect": "NoSchedule"}]'
	wait_for is_untainted bare
	is_held fresh
	run ! is_untainted fresh

	agent_reports fresh True
	wait_for try_pod tenant fresh
	wait_for is_untainted fresh
	[[ $(taints_of fresh) == *team* ]]

	wait_for is_recorded fresh
	agent_reports fresh False
	restart_first
	try_pod tenant fresh

	kubectl delete node fresh
	node_add fresh
	wait_for is_held fresh
	wait_for is_forgotten fresh
}

@test "the hold ends by itself, and shows in a metric" {
	restart_first --hold-new-nodes 1s
	wait_for controller_has 1 '^podfence_node_hold_expired\{node="canary"\} 1'
	try_pod tenant canary
	controller_lacks 1 'node="(old|windows)"'
	restart_first
}

@test "the leader alone exports findings, behind the token, and follows changes" {
	wait_for controller_leads 2
	wait_for controller_has 2 '^podfence_audit_errors 0'
	wait_for controller_has 2 'check="psa-unenforced".*namespace="tenant"'
	controller_lacks 1 '^podfence_findings'
	expect "$(on_node curl -s -o /dev/null -w '%{http_code}' http://127.0.0.1:9762/metrics)" -eq 401

	kube_pod_manifest tenant/root '{"hostNetwork": true}' | kubectl create -f -
	wait_for controller_has 2 'namespace="tenant",name="(Pod/)?root"'
	kubectl -n tenant delete pod root
	wait_for controller_lacks 2 'namespace="tenant",name="(Pod/)?root"'

	kubectl label namespace tenant pod-security.kubernetes.io/enforce=baseline
	wait_for controller_lacks 2 'check="psa-unenforced".*namespace="tenant"'
	kubectl label namespace tenant pod-security.kubernetes.io/enforce-
	wait_for controller_has 2 'check="psa-unenforced".*namespace="tenant"'

	kubectl -n tenant create rolebinding team --clusterrole edit --group team
	kubectl create clusterrole relabel --verb patch --resource namespaces
	controller_lacks 2 'name="[^"]*relabel"'
	kubectl label clusterrole relabel rbac.authorization.k8s.io/aggregate-to-edit=true
	wait_for controller_has 2 'name="[^"]*relabel"'
}

@test "a caller without the secret path learns nothing, and cannot crowd the API server out" {
	local path
	for path in / /metrics /new-nodes /new-nodes/ "/new-nodes/$(printf '%064d' 0)"; do
		expect "$(post "https://127.0.0.1:9441$path" <<<'{}')" = 404
	done
	controller_has 1 '^podfence_webhook_strangers_total 5'

	kubepods_make
	pod_add tenant/noisy
	job_start crowd lab-pod exec tenant/noisy lab-client hold "$NODE4" 9441 1000 120
	wait_for grep holding "$LAB_STATE/log/crowd.log"
	is_held canary
	try_pod tenant old
	job_stop crowd KILL
}

@test "malformed and oversized reviews are refused" {
	local url body start='{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"abc-1"'
	url=$(controller_url new-nodes)
	for body in '' '[]' '{}' '{"a":' 'plain' '{}{}'; do
		[[ $(post "$url" < <(printf %s "$body")) == *400 ]]
	done
	[[ $(post "$url" <<<"$start}}") == *'"allowed":false'*'lacks its operation'*200 ]]
	[[ $(head -c 9M /dev/zero | post "$url") == *413 ]]
	# An HTTP error would let the request pass, so one that the API server sends gets a denial.
	[[ $({ printf %s "$start" && head -c 9M /dev/zero; } | post "$url") == *'"uid":"abc-1","allowed":false'*'too large'*200 ]]
}

@test "a lost CA bundle, Lease or certificate is restored" {
	kubectl patch validatingwebhookconfiguration podfence-new-nodes --type json \
		-p '[{"op": "replace", "path": "/webhooks/0/clientConfig", "value": {"url": "https://127.0.0.1:9441/"}}]'
	wait_for is_held canary
	kubectl -n kube-system delete lease podfence-controller
	local before
	before=$(controller_url new-nodes)
	kubectl -n kube-system patch secret podfence-controller -p '{"stringData": {"identity.json": "damaged"}}'
	wait_for url_is_not "$before"
	wait_for is_held canary
}

url_is_not() { [[ $(controller_url new-nodes) != "$1" ]]; }
rotations_reach() { (($(cat "$LAB_STATE"/log/controller-?.log | grep -c 'retiring the previous') >= $1)); }

@test "another replica takes over from a crashed leader, and no request fails while it rotates the certificate" {
	local before calls=0
	controller_stop 1
	controller_stop 2
	controller_start 2 --lease-duration 2s
	wait_for controller_leads 2
	controller_start 1 --rotate-after 12s
	before=$(controller_url new-nodes)
	controller_stop 2 KILL
	wait_for controller_leads 1
	until rotations_reach 1; do
		try_pod tenant old >/dev/null
		((++calls < 2000))
	done
	url_is_not "$before"
	is_held canary
	expect "$(post "$before" <<<'{}')" = 404
}

@test "nothing is held while the controller is down" {
	failure_policy Ignore
	controller_stop 1
	wait_for try_pod tenant canary
}
