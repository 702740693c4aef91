#!/usr/bin/env bats
# `podfence quotas` and the audit's checks of quota trees, on files; and the chart's values.
load audit

# space NAME [PARENT [HARD]]
space() {
	object v1 Namespace "$1" '' "${2:+podfence/parent: $2}"
	[[ -z ${3:-} ]] || object v1 ResourceQuota "$1/${BUDGET:-tenant-quota}" "spec: {hard: {$3}}"
}

# workload KIND NAMESPACE/NAME CPU [SPEC]
workload() {
	object "$([[ $1 == Job ]] && echo batch || echo apps)/v1" "$1" "$2" \
		"spec: {template: {spec: {containers: [{name: main, resources: {requests: {cpu: $3}}}]}}, ${4:-}}"
}

example() {
	space acme '' 'cpu: 10, pods: 20'
	space web acme 'requests.cpu: 4'
	space lab acme
	space lab-ci lab 'cpu: 1500m'
	space elsewhere '' 'cpu: 1'
	workload Deployment web/shop 0.5 'replicas: 3'
	workload Job lab/train 1 'parallelism: 2'
}

used() { "$PODFENCE" quotas -f - -o json | jq -r --arg resource "$1" '.namespaces[0].resources[$resource].used'; }
chart() { helm template podfence "$BATS_TEST_DIRNAME/../../deploy/chart" --kube-version 1.34.0 --set quotas.enabled=true "$@"; }

@test "the table has each namespace under its parent, with the pool of each resource" {
	run -0 "$PODFENCE" quotas -f <(example)
	same "$output" \
		'NAMESPACE    RESOURCE       BUDGET        CARVED   USED    LEFT' \
		'acme         pods           20            0        5       15' \
		'             requests.cpu   10            5500m    2       2500m' \
		'  lab        pods           shares acme   0        2       15' \
		'             requests.cpu   shares acme   1500m    2       2500m' \
		'    lab-ci   pods           shares acme   0        0       15' \
		'             requests.cpu   1500m         0        0       1500m' \
		'  web        pods           shares acme   0        3       15' \
		'             requests.cpu   4             0        1500m   2500m'
	run -0 "$PODFENCE" quotas -f <(space alone)
	same "$output" 'No namespace has the label podfence/parent.'
}

@test "JSON has the same, whatever the order of the input or its line ends" {
	run -0 "$PODFENCE" quotas -o json -f <(example)
	same "$(jq -c '.namespaces[3] | [.name, .parent, .resources.pods]' <<<"$output")" \
		'["web","acme",{"pool":"acme","budget":null,"carved":"0","used":"3","left":"15"}]'
	same "$("$PODFENCE" quotas -o json -f <(printf '\xef\xbb\xbf' && example | tac | sed 's/$/\r/'))" "$output"
}

@test "the command and the audit report an overcommitted budget alike" {
	run -1 "$PODFENCE" quotas -f <(example && space greedy acme 'cpu: 3')
	audit_exits 1 -f <(example && space greedy acme 'cpu: 3')
	same "$(findings 'quota-[ou]')" 'quota-overcommitted medium ResourceQuota acme/tenant-quota'
	[[ $(field quota-overcommitted .message) == *'requests.cpu: budget 10, carved 8500m, used 2, left -500m' ]]
	same "${lines[-1]}" "quota-overcommitted acme: $(field quota-overcommitted .message)"
	same "$(field quota-overcommitted .line)" 4
}

@test "a root with no budget for a resource, and a cycle, are unbounded; a parent elsewhere is not examined" {
	audit_exits 1 -f <(space bare && space a bare && space some '' 'pods: 9' && space b some 'cpu: 1' &&
		space hen egg 'cpu: 1' && space egg hen && space stray absent)
	same "$(findings 'quota-[ou]')" 'quota-unbounded medium Namespace '{bare/bare,hen/hen,some/some}
	field quota-unbounded .message | grep 'Its budget lacks requests.cpu'
	unexamined | grep 'the namespace absent is defined elsewhere'
}

@test "a chain of 5,000 namespaces is cut at the depth limit" {
	run -1 "$PODFENCE" quotas -f <(seq 5000 | awk '{ printf "---\n{apiVersion: v1, kind: Namespace, metadata: {name: n%d, labels: {podfence/parent: n%d}}}\n", $1, $1 + 1 }')
	[[ $output == *'makes the tree too deep'* ]]
}

@test "the budget may have another name" {
	run -0 "$PODFENCE" quotas -f <(BUDGET=limits example) --quota-name limits
	audit_exits 1 -f <(BUDGET=limits example) --quota-name limits
	same "$(findings 'quota-[ou]')" ''
}

@test "the chart's role tells the budget's name, and a tenant's quota that poses as an allocated one does not" {
	local forged
	forged=$(object v1 ResourceQuota web/other-allocated 'spec: {hard: {pods: 1}}' 'app.kubernetes.io/name: podfence, app.kubernetes.io/managed-by: podfence')
	same "$({ echo "$forged" && example; } | used pods)" 5
	chart --set quotas.budgetName=limits --show-only templates/quotas.yaml >"$BATS_TEST_TMPDIR/chart.yaml"
	same "$({ cat "$BATS_TEST_TMPDIR/chart.yaml" && echo "$forged" && BUDGET=limits example; } | used pods)" 5
	audit_exits 1 -f "$BATS_TEST_TMPDIR/chart.yaml" -f <(echo "$forged" && BUDGET=limits example)
	same "$(findings 'quota-[ou]')" ''
}

@test "LimitRange defaults, volume claims and services count, and a definition counts once" {
	same "$(used requests.cpu <"$BATS_TEST_DIRNAME/quotas/defaults.yaml")" 2701m
	same "$({ example && example; } | used pods)" 5
	same "$({ space a '' 'requests.storage: 1Ti' && space b a && workload StatefulSet b/db 1 \
		'replicas: 3, volumeClaimTemplates: [{spec: {resources: {requests: {storage: 100Gi}}}}]'; } | used requests.storage)" 300Gi
	same "$({ space a '' 'services.nodeports: 9' && space b a &&
		object v1 Service b/web 'spec: {type: NodePort, ports: [{port: 1}, {port: 2}]}'; } | used services.nodeports)" 2
}

@test "an amount that cannot be read is an error with its place, in a tree and only there" {
	local amount
	for amount in lots -1 1e30 '[1]'; do
		run -2 "$PODFENCE" quotas -f - < <(space a '' 'cpu: 1' && space b a "cpu: $amount")
		[[ ${lines[0]} == 'podfence: '*':8: ResourceQuota tenant-quota: cpu: '* ]]
	done
	run -2 "$PODFENCE" quotas -f <(example && workload Deployment lab/bad lots)
	audit_exits 2 -f <(example && workload Deployment lab/bad lots)
	run -0 "$PODFENCE" quotas -f <(example && workload Deployment elsewhere/bad lots)
}

@test "a tenant's text stays text" {
	run -1 "$PODFENCE" quotas -f <(space a '' '"\e[2J": 1' && space b a '"\e[2J": 2')
	[[ $output == *'\x1b[2J'* && $output != *$'\e'* ]]
}

@test "a buffer of 100 or more, which could be read two ways, is refused with what it means" {
	run -1 chart --set quotas.bufferPercent=120
	[[ $output == *'20 makes a pool 120% of its size'* ]]
	run -0 chart --set quotas.bufferPercent=20,quotas.bufferUntil=2027-03-01,quotas.budgetName=limits
	[[ $output == *--quota-name=limits*--quota-buffer-percent=20*--quota-buffer-until=2027-03-01* ]]
	[[ $output == *'resourceNames: ["limits-allocated"]'* ]]
}
