# How soon a change settles in a tree of 1,000 namespaces five deep, and what it writes.
#   make all lab-tools && sudo bats tests/bench/quotas.bats
PODFENCE=${PODFENCE:-$BATS_TEST_DIRNAME/../../build/podfence}
load ../lab/lab
load ../api/controller
load ../api/quotas

allocations() {
	kubectl get --raw '/api/v1/resourcequotas?fieldSelector=metadata.name=tenant-quota-allocated' >"$LAB_STATE/list"
	jq -r '.items[] | select(.spec.hard == .status.hard) | "\(.metadata.namespace) \(.spec.hard)"' "$LAB_STATE/list"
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

# settle LABEL: sends standard input. The time runs to the last change of any allocated quota, status included.
settle() {
	local before writes start version watch events=$LAB_STATE/events
	before=$(allocations) writes=$(metric 1 writes_total) version=$(jq -r .metadata.resourceVersion "$LAB_STATE/list")
	kubectl get --raw "/api/v1/resourcequotas?watch=1&timeoutSeconds=${WATCH:-5}&resourceVersion=$version&fieldSelector=metadata.name=tenant-quota-allocated" </dev/null |
		stdbuf -oL cut -c1 | while read -r; do echo "$EPOCHREALTIME"; done >"$events" &
	watch=$!
	sleep 1
	start=$EPOCHREALTIME
	allowed
	wait "$watch"
	wait_for is_quiet
	awk -v label="$1" -v start="$start" -v writes="$(($(metric 1 writes_total) - writes))" \
		-v affected="$(diff <(echo "$before") <(allocations) | grep -c '^>')" \
		'END { printf "%-44s %5.2f s, %4d quotas affected, %4d writes\n", label, $1 - start, affected, writes }' "$events" >&3
}

# latency LABEL NAMESPACE: the median of 21 creations, one after another.
latency() {
	local number
	for number in {1..21}; do pod "$2" "timed-$number" cpu=1m; done | FIGURE=time_total send | sort -n |
		awk -v label="$1" 'NR == 11 { printf "%-44s %5.1f ms\n", label, $1 * 1000 }' >&3
}

@test "a change in a tree of 1,000 namespaces" {
	rebudget n0 cpu=1001 | settle 'the root is raised'
	rebudget n7 cpu=11 | settle 'a slice of 43 namespaces is raised'
	pod n300 one cpu=1 | settle 'a pod starts in a pool of 43'
	reparent n300 n100 | settle 'its namespace moves to another pool'
	{ namespace plain && budget plain cpu=10; } | allowed
	latency 'a pod under a plain ResourceQuota' plain
	latency 'a pod in a pool of 43' n400
	on_node grep VmHWM "/proc/$(job_pid controller-1)/status" >&3
}

@test "a change in one pool of 1,000" {
	local number
	for number in {1..42}; do echo "DELETE namespaces/n$number/resourcequotas/tenant-quota"; done | allowed
	wait_for is_quiet
	pod n500 one cpu=1 | WATCH=25 settle 'a pod starts in a pool of 1,000'
}
