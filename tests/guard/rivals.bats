#!/usr/bin/env bats
# Other programs get ahead of the fence, or remove it.
load ../lab/lab
load guard

setup_file() { guard_up; }

teardown() {
	guard_reset
	on_node sh -c 'rm -f /sys/fs/bpf/rival*; tc qdisc delete dev eth0 clsact || tc qdisc delete dev eth0 ingress' 2>/dev/null || true
}

start_on_tcx() {
	agent_start
	[[ $(agent_status '.uplinks[0].hook') == tcx ]] || skip 'this kernel has no tcx'
}

start_on_clsact() {
	AGENT_WRAPPER='lab-rival no-tcx' agent_start
	agent_status_is '.uplinks[0].hook' clsact
}

# expect_repair DISTURBANCE...: refuse holds TCP meanwhile. The tenants send at most 1,500 datagrams a second, and
# less than a second's worth may arrive.
expect_repair() {
	local layer=${LAYER:-fence} before leaked
	before=$(metric "podfence_repairs_total{layer=\"$layer\"}")
	traffic_start
	on_node "$@"
	wait_for metric_is "podfence_repairs_total{layer=\"$layer\"}" $((before + 1))
	traffic_stop
	leaked=$(mock_count "$MOCK4" 80)
	echo "$leaked datagrams arrived"
	expect "$leaked" -lt $((1500 / SLOWDOWN))
	expect_blocked tenant/web
	agent_get /readyz
}

filters() { on_node tc filter show dev eth0 egress | grep -o 'handle 0x[0-9a-f]*' | cut -c8-13 | xargs; }

@test "tcx: a program put ahead is overtaken, and stays attached" {
	start_on_tcx
	expect_repair lab-rival tcx eth0 /sys/fs/bpf/rival
	# The rival's link still ends the chain once ours is gone, so a filter behind it sees nothing.
	on_node tc qdisc add dev eth0 clsact
	on_node tc filter add dev eth0 egress protocol ip u32 match ip dport 82 0xffff action mirred egress redirect dev lo
	on_node lab-client get "$MOCK4" 82
}

@test "tcx: a link that is detached or unpinned is put back" {
	start_on_tcx
	expect_repair sh -c "bpftool link detach pinned $PINS/v1/links/fence-*"
	expect_repair sh -c "rm $PINS/v1/links/fence-*"
}

@test "a refuse that is detached is put back, and the fence holds meanwhile" {
	agent_start
	LAYER=refuse expect_repair sh -c "bpftool link detach pinned $PINS/v1/links/refuse4-*"
	run in_pod tenant/web lab-send tcp "$MOCK4" 80
	[[ $output == EHOSTUNREACH || $output == EPERM ]]
}

# bats test_tags=quick
@test "clsact: a filter put ahead is overtaken, and outlives our uninstall" {
	start_on_clsact
	on_node lab-rival load /sys/fs/bpf/rival
	expect_repair tc filter add dev eth0 egress prio 1 handle 1 bpf direct-action pinned /sys/fs/bpf/rival
	expect "$(filters)" = '0x7066 0x1'
	job_stop agent
	on_node "$PODFENCE" uninstall
	expect "$(filters)" = 0x1
}

@test "clsact: a filter that was there first is kept, behind ours" {
	on_node lab-rival load /sys/fs/bpf/rival
	on_node tc qdisc add dev eth0 clsact
	on_node tc filter add dev eth0 egress prio 1 handle 1 bpf direct-action pinned /sys/fs/bpf/rival
	start_on_clsact
	job_stop agent KILL
	start_on_clsact
	expect "$(filters)" = '0x7066 0x1'
	expect_blocked tenant/web
	agent_status_is '[.repairs[]] | add' 0
}

@test "clsact: a deleted filter or qdisc is put back" {
	start_on_clsact
	expect_repair tc filter delete dev eth0 egress
	expect_repair tc qdisc delete dev eth0 clsact
}

@test "clsact: behind a filter of another kind, it guards and is not ready" {
	on_node tc qdisc add dev eth0 clsact
	on_node tc filter add dev eth0 egress prio 1 protocol ip u32 match ip dport 9 0xffff classid 1:1
	AGENT_WRAPPER='lab-rival no-tcx' agent_launch agent
	wait_for agent_logged 'holds priority 1'
	run -22 agent_get /readyz
	expect_blocked tenant/web
	on_node tc filter show dev eth0 egress prio 1 | grep u32
	on_node tc filter delete dev eth0 egress prio 1
	wait_for agent_get /readyz
}

@test "clsact: another's ingress qdisc is left alone, and the agent is not ready" {
	on_node tc qdisc add dev eth0 ingress
	AGENT_WRAPPER='lab-rival no-tcx' agent_launch agent
	wait_for agent_logged 'ingress qdisc'
	run -22 agent_get /readyz
	expect "$(on_node tc filter show dev eth0 ingress)" = ''
	run in_pod tenant/web lab-send tcp "$MOCK4" 80
	[[ $output == EHOSTUNREACH || $output == EPERM ]]
}
