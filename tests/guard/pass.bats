#!/usr/bin/env bats
# An exempt pod is served whatever lies between it and the wire.
load ../lab/lab
load guard

setup() {
	guard_up
	agent_start
	# Only the fence may cause a retransmit: not a probe after a pause, a full backlog, or two cores that reorder.
	in_pod kube-system/cloud-driver sysctl -qw net.ipv4.tcp_early_retrans=0 'net.ipv4.tcp_wmem=4096 16384 262144'
	on_node taskset -pc 0 "$(job_pid mock)" >/dev/null
}

exempt_client() { in_pod kube-system/cloud-driver taskset -c 0 lab-client "$@" | tail -n 1; }

teardown() {
	agent_status -c '{stray, unattributed}'
	lab_down
}

teardown_file() { :; }

expect_heavy_use() {
	local address connections=$((3000 / SLOWDOWN))
	for address in "$MOCK4" "$MOCK6"; do
		expect "$(exempt_client upload "$address" 81 $((${1:-64} / SLOWDOWN)))" = 'calls=1 failures=0 retransmits=0'
	done
	expect "$(exempt_client hold "$MOCK4" 81 "$connections" 0)" = "calls=$connections failures=0 retransmits=0"
	agent_status_is '[.stray, (.pods[], .unattributed | .denied[])] | add' 0
	expect_blocked tenant/web
	expect_blocked tenant/host
}

# move_uplink_to DEVICE: gives it eth0's addresses and routes.
move_uplink_to() {
	on_node ip -batch - <<END
address flush dev eth0 scope global
link set eth0 up
link set $1 up
address add $NODE4/24 dev $1
address add $NODE6/64 dev $1 nodad
route replace default via $ROUTER4 dev $1
route replace ::/0 via $ROUTER6 dev $1
END
	in_cloud ip neighbour flush all
	wait_for agent_status_is "any(.uplinks[]; .name == \"$1\")" true
	wait_for on_node lab-client get "$MOCK6" 82
}

offloads_off() { "${@:2}" ethtool -K "$1" tso off gso off gro off sg off tx off >/dev/null; }

@test "an exempt pod holds 3,000 connections and uploads, with no retransmit" {
	expect_heavy_use
}

@test "the same with offloads off, where bursts are cut up after their pass was noted" {
	offloads_off eth0 on_node
	offloads_off eth0 in_pod kube-system/cloud-driver
	expect_heavy_use 16
}

@test "the same on a bridge over the uplink, where the fence sees each packet twice" {
	on_node ip link add br0 type bridge
	on_node ip link set eth0 master br0
	offloads_off br0 on_node
	move_uplink_to br0
	agent_status_is '[.uplinks[].name] | sort | join(" ")' 'br0 eth0'
	expect_heavy_use 16
}

@test "the same on a bond" {
	on_node ip link add bond0 type bond mode active-backup 2>/dev/null || skip 'this kernel has no bonding'
	on_node ip link set eth0 down
	on_node ip link set eth0 master bond0
	move_uplink_to bond0
	expect_heavy_use 16
}

@test "the same on a VLAN" {
	on_node ip link add vlan7 link eth0 type vlan id 7 2>/dev/null || skip 'this kernel has no VLANs'
	in_cloud ip -batch - <<END
address flush dev eth0 scope global
link add vlan7 link eth0 type vlan id 7
link set vlan7 up
address add $ROUTER4/24 dev vlan7
address add $ROUTER6/64 dev vlan7 nodad
END
	move_uplink_to vlan7
	expect_heavy_use 16
}
