#!/usr/bin/env bats
# The lab itself. A test that sees no packet proves nothing unless these hold.
load lab

setup_file() {
	lab_up bare
	pod_add tenant/web
	pod_add tenant/host --host-network
}

# bats test_tags=quick
@test "with no guard, every kind of socket reaches the mock, over both families" {
	local pod kind address port=1000
	for pod in tenant/web tenant/host; do
		for kind in tcp fastopen mapped udp udp-connected udp-mapped raw packet packet-noqdisc; do
			for address in "$MOCK4" "$MOCK6"; do
				[[ $kind != *mapped || $address == "$MOCK4" ]] || continue
				run in_pod "$pod" lab-send "$kind" "$address" $((++port))
				echo "$pod $kind $address: $output"
				expect "$(mock_count "$address" "$port")" -eq 1
			done
		done
	done
}

@test "the mock counts by address, port and protocol" {
	mock_add 168.63.129.16
	mock_reset
	in_pod tenant/web lab-send udp "$MOCK4" 53 3
	in_pod tenant/web lab-send udp "$MOCK6" 53 4
	in_pod tenant/web lab-send udp 168.63.129.16 32526 5
	in_pod tenant/web lab-send udp "$ROUTER4" 53 6
	expect "$(mock_count)" -eq 12
	expect "$(mock_frames)" -eq 12
	expect "$(mock_count "$MOCK6")" -eq 4
	expect "$(mock_count any 53)" -eq 7
	expect "$(mock_count any 53 udp)" -eq 7
	expect "$(mock_count any 53 tcp)" -eq 0
	expect "$(mock_count "$ROUTER4")" -eq 6
	mock_reset
	expect "$(mock_count)" -eq 0
	run -1 mock_count 169.254.169.253
}

@test "the mock answers HTTP, holds 3,500 connections and takes an upload" {
	expect "$(in_pod tenant/web busybox wget -qO- "http://$MOCK4/latest/meta-data/instance-id")" = i-mock
	run -0 in_pod tenant/web lab-client hold "$MOCK4" 81 3500
	[[ $output == *'calls=3500 failures=0 '* ]]
	in_pod tenant/web lab-client upload "$MOCK6" 82 16
	run -1 in_pod tenant/web lab-client get "$MOCK4" 83
	[[ $output == *ECONNREFUSED*'calls=1 failures=1 '* ]]
}

@test "a job runs in a pod until it is told to stop" {
	job_start caller lab-pod exec tenant/web lab-client loop "$MOCK4" 80 100000 600
	wait_for grep -q calling "$LAB_STATE/log/caller.log"
	on_node grep -qx "$(job_pid caller)" "$(pod_get tenant/web container)/cgroup.procs"
	job_stop caller
	job_wait caller
	[[ $(job_log caller) == *' failures=0 '* ]]
	run -1 job_running caller
}

@test "pods follow each cgroup layout, and leave nothing" {
	local uid=11111111-2222-3333-4444-555555555555
	kubepods_make kind
	pod_add a/b --uid $uid --qos burstable
	[[ $(in_pod a/b grep ^0:: /proc/self/cgroup) == 0::/kubelet.slice/kubelet-kubepods.slice/*-burstable-pod${uid//-/_}.slice/*.scope ]]
	kubepods_make systemd
	pod_add a/b --uid $uid --qos guaranteed
	[[ $(pod_get a/b cgroup) == */kubepods.slice/kubepods-pod${uid//-/_}.slice ]]
	kubepods_make cgroupfs
	pod_add a/b --uid $uid
	[[ $(pod_get a/b cgroup) == */kubepods/besteffort/pod$uid ]]
	expect "$(on_node ls /var/log/pods)" = "a_b_$uid"
	pod_remove a/b
	expect "$(on_node find /var/log/pods /sys/fs/cgroup /sys/class/net -name '*pod1*' -o -name 'a_*' -o -name 'veth*')" = ''
}
