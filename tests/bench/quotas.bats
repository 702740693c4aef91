#!/usr/bin/env bats
# How soon a change settles in a tree of 1,000 namespaces five deep, what it writes, and what a pod waits.
load ../lab/lab
load ../api/controller
load ../api/quotas
load measure

# Seconds to watch a small change for. A busy machine needs more.
WATCH=${WATCH:-4}
ALLOCATED='/api/v1/resourcequotas?fieldSelector=metadata.name=tenant-quota-allocated'

allocations() {
	kubectl get --raw "$ALLOCATED" | jq -r '.items[] | select(.spec.hard == .status.hard) | "\(.metadata.namespace) \(.spec.hard)"'
}

is_quiet() {
	local writes
	writes=$(metric 1 writes_total)
	sleep 2
	(($(allocations | wc -l) == 1000 && $(metric 1 writes_total) == writes))
}

# Each has six children. The 43 of the first three levels have budgets, so a pool has up to 43 members.
setup_file() {
	local number
	quotas_lab_up
	quotas_install
	{ namespace n0 && budget n0 cpu=1000; } | allowed
	for number in {1..42}; do
		namespace "n$number" "n$(((number - 1) / 6))"
		budget "n$number" "cpu=$((number < 7 ? 100 : 10))"
	done >"$LAB_STATE/upper"
	controller_start 1
	allowed <"$LAB_STATE/upper"
	for number in {43..999}; do namespace "n$number" "n$(((number - 1) / 6))"; done | allowed --parallel --parallel-max 16
	wait_for is_quiet
}

# until_settled SECONDS [CURL_OPTION...]: sends standard input, and prints the time to the last change of any allocated
# quota, status included. It watches for so long, and fails unless the last second of that was quiet.
until_settled() {
	local requests start version events=$LAB_STATE/events
	requests=$(cat) version=$(kubectl get --raw "$ALLOCATED&limit=1" | jq -r .metadata.resourceVersion)
	kubectl get --raw "$ALLOCATED&watch=1&timeoutSeconds=$1&resourceVersion=$version" |
		stdbuf -oL cut -c1 | while read -r; do echo "$EPOCHREALTIME"; done >"$events" &
	sleep 0.5
	start=$EPOCHREALTIME
	allowed "${@:2}" <<<"$requests" && wait $! &&
		awk -v start="$start" -v now="$EPOCHREALTIME" 'END { if (NR && now - $1 > 1) printf "%.2f s", $1 - start }' "$events"
}

# settle WHAT SECONDS
settle() {
	local before writes time affected
	before=$(allocations) writes=$(metric 1 writes_total)
	time=$(until_settled "$2")
	wait_for is_quiet
	affected=$(diff <(echo "$before") <(allocations) | grep -c '^>')
	report "quota, $1" '1000 namespaces' "${time:+$time, $affected affected, $(($(metric 1 writes_total) - writes)) written}"
}

# pod_latency NAMESPACE: of creations, one after another.
pod_latency() {
	local number
	for number in {1..100}; do pod "$1" "timed-$number" cpu=1m; done | FIGURE=time_total send --fail | percentiles
}

@test "a change in a tree of 1,000 namespaces" {
	rebudget n0 cpu=1001 | settle 'root raised' "$WATCH"
	rebudget n7 cpu=11 | settle 'slice of 43 raised' "$WATCH"
	pod n300 one cpu=1 | settle 'pod in pool of 43' "$WATCH"
	reparent n300 n100 | settle 'namespace moved' "$WATCH"
}

@test "a pod's admission" {
	local plain
	{ namespace plain && budget plain cpu=10; } | allowed
	wait_for kubectl -n plain wait quota/tenant-quota --for 'jsonpath={.status.hard.cpu}=10'
	plain=$(pod_latency plain)
	report 'quota, pod admitted' 'pool of 43' "$(pod_latency n400)" 'plain ResourceQuota' "$plain"
}

@test "a change in one pool of 1,000" {
	local number
	for number in {1..42}; do echo "DELETE namespaces/n$number/resourcequotas/tenant-quota"; done | allowed
	wait_for is_quiet
	pod n500 one cpu=1 | settle 'pod in pool of 1000' $((4 * WATCH))
	report 'controller, peak memory' '1000 namespaces' "$(peak_memory controller-1)"
}

@test "the floor: curl writes those quotas itself, as many at a time" {
	local count number
	controller_stop 1
	for count in 43 1000; do
		report 'quota, bare curl writes' "$count quotas" "$(for ((number = 0; number < count; number++)); do
			rebudget "n$number" "cpu=$count" | sed 's/tenant-quota/&-allocated/g'
		done | until_settled $((count > 43 ? 4 * WATCH : WATCH)) --parallel --parallel-max 6)"
	done
}
