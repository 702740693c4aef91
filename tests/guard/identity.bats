#!/usr/bin/env bats
# Finding kubepods and knowing pods from the node alone, and the nodes that cannot be guarded.
# shellcheck disable=SC2030,SC2031
load ../lab/lab
load guard

setup_file() { lab_up bare; }
setup() { kubepods_make cgroupfs; }
teardown() { guard_reset; }

expect_layout_guarded() {
	local qos
	kubepods_make "$1"
	pod_add kube-system/before --qos burstable
	agent_start
	expect_served kube-system/before
	for qos in guaranteed besteffort; do
		pod_add "tenant/$qos" --qos "$qos" --host-network
		pod_add "kube-system/$qos" --qos "$qos"
		expect_blocked "tenant/$qos"
		expect_served "kube-system/$qos"
		expect "$(denied "tenant/$qos" fence)" -eq 2
	done
	pod_add kube-system/etcd-node --static --host-network
	expect_served kube-system/etcd-node
}

@test "the cgroupfs driver's layout" { expect_layout_guarded cgroupfs; }

@test "the systemd driver's layout" { expect_layout_guarded systemd; }

@test "kind's layout" { expect_layout_guarded kind; }

@test "a pod that nothing names is guarded" {
	agent_start
	pod_add kube-system/nameless --no-logs
	expect_blocked kube-system/nameless
	metric_is 'podfence_pods{verdict="unknown"}' 1
	expect "$(denied / refuse)" -eq 1
}

@test "a second name for a UID wins nothing, also across a restart" {
	local uid
	agent_start
	pod_add tenant/forger
	uid=$(pod_get tenant/forger uid)
	job_stop agent
	on_node mv "$(pod_get tenant/forger logs)" "/var/log/pods/kube-system_forged_$uid"
	agent_start
	expect_blocked tenant/forger
	agent_status_is '.pods[] | "\(.namespace)/\(.name): \(.reason)"' 'tenant/forger: two names claim its UID'
	on_node rmdir "/var/log/pods/kube-system_forged_$uid"
}

@test "a finished pod's series stays, then goes, and its workload is remembered" {
	agent_start --keep-finished 1h
	pod_add tenant/job
	run in_pod tenant/job lab-send tcp "$MOCK4" 80 4
	pod_remove tenant/job
	wait_for metric_is 'podfence_pods{verdict="guarded"}' 0
	expect "$(denied tenant/job refuse)" -eq 4
	job_stop agent
	agent_start --keep-finished 200ms
	wait_for agent_status_is '.pods | length' 0
	expect "$(denied tenant/job refuse)" = ''
	agent_status_is '.history[] | "\(.name) \(.denied.refuse) \(.process)"' 'job 4 lab-send'
}

@test "a series does not fall when an older pod of the same name retires" {
	agent_start --keep-finished 1h
	for _ in 1 2; do
		pod_add tenant/db-0
		run in_pod tenant/db-0 lab-send tcp "$MOCK4" 80 3
		[[ $(denied tenant/db-0 refuse) == 6 ]] || pod_remove tenant/db-0
	done
	job_stop agent
	agent_start --keep-finished 200ms
	wait_for agent_status_is '.pods | length' 1
	expect "$(denied tenant/db-0 refuse)" -eq 6
}

@test "with no kubepods it says so once, serves the node, and is ready when kubepods appears" {
	kubepods_remove
	agent_launch agent
	wait_for agent_get /healthz
	run -22 agent_get /readyz
	run -1 on_node "$PODFENCE" health ready
	[[ $output == *'no kubepods cgroup'*'Start the kubelet'* ]]
	run -0 on_node "$PODFENCE" health live
	metric_is podfence_enforcing 0
	on_node lab-client get "$MOCK4" 82
	kubepods_make kind
	guard_add_pods
	expect_blocked tenant/host
	expect_served kube-system/cloud-driver
	wait_for agent_get /readyz
	expect "$(job_log agent | grep -c level=error)" -eq 1
	agent_status_is '.findings | length' 0
}

@test "with the wrong log directory it guards, and is not ready" {
	pod_add tenant/web
	agent_launch agent --pod-logs /var/log/elsewhere
	wait_for agent_logged 'no pod can be recognised as exempt'
	run -22 agent_get /readyz
	expect_blocked tenant/web
}

# expect_refusal CAUSE CURE COMMAND...: one line, and nothing attached.
expect_refusal() {
	run -2 on_node "${@:3}"
	expect "$(grep -cv level=info <<<"$output")" -eq 1
	[[ $output == *"$1"*"$2"* ]]
	on_node test ! -e "$PINS"
}

@test "a node that cannot be guarded gets one message with the cause and the cure" {
	local capability
	expect_refusal 'no cgroup v2' unified_cgroup_hierarchy "$PODFENCE" agent --cgroup-root /var/lib
	expect_refusal 'not a BPF file system' 'mount -t bpf' "$PODFENCE" agent --bpffs /var/lib
	expect_refusal '"localhost" is not an address' :9754 "$PODFENCE" agent --metrics-addr localhost
	for capability in bpf net_admin perfmon; do
		expect_refusal "lacks CAP_${capability^^}" 'Run it as root' \
			setpriv --bounding-set "-sys_admin,-$capability" "$PODFENCE" agent
	done
}

@test "it loads without the kernel's BTF" {
	pod_add tenant/web
	on_node sh -c '[ ! -d /sys/kernel/btf ] || mount -t tmpfs tmpfs /sys/kernel/btf'
	PODFENCE_LIBBPF_LOG=1 agent_start
	on_node sh -c '[ ! -d /sys/kernel/btf ] || umount /sys/kernel/btf'
	expect_blocked tenant/web
	run ! agent_logged 'kernel BTF'
}
