#!/usr/bin/env bats
# The guard outlives the agent: kills, handovers, upgrades and removal.
load ../lab/lab
load guard

setup_file() { guard_up; }
teardown() { guard_reset; }

layouts() { on_node ls "$PINS" | grep ^v | xargs; }
successor_logged() { job_log successor | grep -F -- "$1"; }

# bats test_tags=quick
@test "with no agent the guard holds, new pods are guarded, and a restart keeps the counters" {
	agent_start
	run in_pod tenant/web lab-send tcp "$MOCK4" 80 5
	job_stop agent KILL
	pod_add tenant/new --qos burstable
	pod_add tenant/new-host --host-network --qos guaranteed
	expect_blocked tenant/new
	expect_blocked tenant/new-host
	expect_served kube-system/cloud-driver
	agent_start
	expect "$(denied tenant/web refuse) $(denied tenant/new refuse) $(denied tenant/new-host fence)" = '5 1 2'
	agent_status_is '[.repairs[]] | add' 0
	pod_remove tenant/new
	pod_remove tenant/new-host
}

@test "200 kills at random moments let nothing through, fail no call, and take no count back" {
	agent_start
	job_stop agent
	traffic_start
	on_node env -u KUBECONFIG "$BATS_TEST_DIRNAME/kill-often" $((200 / SLOWDOWN)) "$RELEASE" agent
	traffic_check
	agent_start
	expect "$(on_node ls "$PINS/v1/links" | grep -vc fence)" -eq 3
	agent_status_is '[.repairs[]] | add' 0
}

@test "a kill during the very first start leaves nothing that the next start cannot finish" {
	local delay
	for delay in 5 10 15 20 30 50; do
		run -137 on_node env -u KUBECONFIG timeout --signal KILL "$((delay * SLOWDOWN))e-3" "$RELEASE" agent
		expect_served kube-system/cloud-driver
		AGENT=$RELEASE agent_start
		expect_blocked tenant/host
		expect_served kube-system/cloud-driver
		guard_reset
	done
}

@test "a successor is ready beside the agent, and takes over its guard and its port" {
	agent_start
	traffic_start
	agent_launch successor --health-socket /run/successor.sock
	wait_for on_node "$RELEASE" health ready --health-socket /run/successor.sock
	run ! successor_logged 'policy applied'
	job_stop agent
	job_wait agent
	wait_for agent_get /readyz
	pod_add kube-system/new
	expect_served kube-system/new
	traffic_check
	pod_remove kube-system/new
}

@test "a boot unit yields to an agent, and stands in for it with its policy" {
	agent_launch successor --standby
	wait_for successor_logged msg=ready
	traffic_start
	policy_write 'exempt: [{namespace: kube-system}, {namespace: team-a}]'
	agent_start --policy "$POLICY"
	job_stop agent KILL
	wait_for agent_status_is .agentRunning true
	pod_add team-a/new
	wait_for verdict_is team-a/new exempt
	expect_served team-a/new
	run -7 agent_get /metrics
	traffic_check
	pod_remove team-a/new
}

@test "an upgrade to a new layout keeps the counters, and the older agent then refuses it" {
	local before
	agent_start
	traffic_start
	AGENT=$NEXT_RELEASE agent_launch successor --health-socket off
	wait_for successor_logged 'stands by'
	before=$(denied tenant/web refuse)
	job_stop agent
	wait_for agent_get /readyz
	expect "$(layouts)" = v2
	expect "$(denied tenant/web refuse)" -ge "$before"
	job_stop successor
	run -2 on_node "$PODFENCE" agent
	[[ $output == *'a newer podfence pinned layout 2'*'Its guard stays on'*--replace-newer-state* ]]
	agent_start --replace-newer-state
	expect "$(layouts)" = v1
	agent_status_is '.findings | length' 0
	traffic_check
}

@test "kills during upgrades and rollbacks leave no gap" {
	local round program
	agent_start
	job_stop agent
	traffic_start
	RANDOM=2
	for ((round = 1; round <= 20; round += SLOWDOWN)); do
		for program in "$NEXT_RELEASE" "$RELEASE"; do
			run -137 on_node env -u KUBECONFIG timeout --signal KILL "$(((5 + RANDOM % (round * 8)) * SLOWDOWN))e-3" \
				"$program" agent --replace-newer-state
		done
	done
	agent_start --replace-newer-state
	expect "$(layouts)" = v1
	traffic_check
}

@test "pins that are removed under the agent are made anew" {
	agent_start
	on_node rm -r "$PINS"
	wait_for agent_logged 'the pins were removed'
	wait_for agent_get /readyz
	expect_blocked tenant/host
	expect_served kube-system/cloud-driver
}

@test "uninstall leaves no program and no pin" {
	agent_start
	job_stop agent
	expect_blocked tenant/web
	on_node "$PODFENCE" uninstall
	on_node test ! -e "$PINS"
	expect "$(on_node bpftool cgroup tree "$(kubepods_path)" | grep -c podfence)" -eq 0
	expect "$(on_node tc filter show dev eth0 egress)" = ''
	expect_served tenant/web "$MOCK4" 80
	in_pod tenant/host lab-send udp "$MOCK4" 80
	expect "$(mock_count "$MOCK4" 80 udp)" -eq 1
	on_node "$PODFENCE" uninstall
}

@test "uninstall refuses while an agent runs" {
	agent_start
	run -2 on_node "$PODFENCE" uninstall
	[[ $output == *'an agent is running'* ]]
	expect_blocked tenant/web
}
