#!/usr/bin/env bats
# Pods and kubepods come and go.
load ../lab/lab
load guard

setup_file() { guard_up; }
teardown() { guard_reset; }

entries() { on_node bpftool -j map dump pinned "$PINS/v1/$1" | jq length; }
descriptors() { on_node ls "/proc/$(job_pid agent)/fd" | wc -l; }
footprint() { echo "$(on_node ls "$PINS/v1/links" | xargs) $(entries roles) $(entries pods) $(entries owners) $(entries tallies)"; }

# churn FIRST LAST: half are exempt, and each tries to connect once.
churn() {
	# shellcheck disable=SC2016
	on_node bash -ec 'namespaces=(kube-system batch) cgroups=() logs=()
		for ((i = $2; i <= $3; i++)); do
			printf -v uid 00000000-0000-4000-8000-%012d "$i"
			cgroups+=("$1/burstable/pod$uid") logs+=("/var/log/pods/${namespaces[i % 2]}_job-$((i % 10))_$uid")
		done
		mkdir "${cgroups[@]}" "${logs[@]}"
		for cgroup in "${cgroups[@]}"; do
			(echo 0 >"$cgroup/cgroup.procs" && : 2>/dev/null <>"/dev/tcp/$4/81") || true
		done
		rmdir "${cgroups[@]}" "${logs[@]}"' - "$(kubepods_path)" "$1" "$2" "$MOCK4"
	wait_for agent_status_is '.pods | length' 3
}

@test "1,000 pods leave no pin, map entry, descriptor or memory behind" {
	local before descriptors resident round batch=$((200 / SLOWDOWN))
	AGENT=$RELEASE agent_start --keep-finished 300ms
	traffic_start
	wait_for agent_status_is '.unattributed.denied.fence > 0 and ([.pods[] | select(.lastSeen)] | length) == 3' true
	before=$(footprint) descriptors=$(descriptors)
	churn 1 "$batch"
	resident=$(resident_kib)
	for round in 1 2 3 4; do churn $((round * batch + 1)) $(((round + 1) * batch)); done
	expect "$(footprint)" = "$before"
	expect "$(descriptors)" -le $((descriptors + 1))
	expect "$(resident_kib)" -le $((resident + 1024))
	agent_status_is '[.history[] | select(.namespace == "batch") | .denied.refuse] | add' $((batch * 5 / 2))
	traffic_check
}

@test "a pod that starts while inotify overflows is found" {
	agent_start
	traffic_start
	job_signal agent STOP
	# shellcheck disable=SC2016
	on_node bash -c 'cd /var/log/pods && names=$(seq $(($(</proc/sys/fs/inotify/max_queued_events) / 2 + 1))) &&
		xargs touch <<<"$names" && xargs rm <<<"$names"'
	pod_add kube-system/missed
	job_signal agent CONT
	LAB_TIMEOUT=12 wait_for verdict_is kube-system/missed exempt
	expect_served kube-system/missed
	traffic_check
	pod_remove kube-system/missed
}

@test "kubepods is made anew, by another driver" {
	agent_start
	kubepods_make systemd
	guard_add_pods
	traffic_start
	wait_for agent_status_is '.ready and (.cgroups | length == 1 and (.[0] | endswith("kubepods.slice")))' true
	traffic_check
	expect "$(denied tenant/web refuse)" -gt 0
	expect "$(on_node ls "$PINS/v1/links" | grep -c refuse)" -eq 2
}
