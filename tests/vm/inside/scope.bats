#!/usr/bin/env bats
# In a login session's cgroup, which holds processes and so can hand no controller down.
load ../../lab/lab

nothing_is_left() {
	[[ -z $(systemctl list-units --all --no-legend 'podfence-lab-*') ]] &&
		[[ -z $(find /sys/fs/cgroup -name 'podfence-lab-*') && ! -e $LAB_STATE ]]
}

@test "the lab gets a delegated scope, runs a pod, and gives the scope back" {
	[[ $(</proc/self/cgroup) == 0::/user.slice/*/session-*.scope ]]
	lab_up
	[[ $(<"$LAB_STATE/cgroups") == /sys/fs/cgroup/system.slice/podfence-lab-*.scope\ * ]]
	kube_pod_start default/web '{}' lab-client get "$MOCK4" 80
	wait_for kube_pod_in default/web Succeeded
	expect "$(mock_count "$MOCK4" 80)" -gt 0
	lab_down
	wait_for nothing_is_left
}

teardown() { lab_down; }
teardown_file() { :; }
