#!/usr/bin/env bats
# The node's network changes under the guard, and pods are wired in other ways.
load ../lab/lab
load guard

setup() {
	guard_up
	# Masquerading ends a connection whose route moves. With a fixed source, only the guard could.
	on_node nft "table ip fixed { chain source { type nat hook postrouting priority srcnat - 1;
		ip saddr 10.245.0.0/16 ip daddr $MOCK4 snat to $NODE4; }; }"
	on_node sysctl -qw net.ipv4.conf.{all,default,eth0}.rp_filter=0
	in_cloud sysctl -qw net.ipv4.conf.{all,default}.rp_filter=0
}

teardown() { lab_down; }
teardown_file() { :; }

fenced() { agent_status_is "any(.uplinks[]; .name == \"$1\")" "${2:-true}"; }

# A second way to the cloud, with no route to the mock yet.
add_second_uplink() {
	on_node ip link add eth1 index 30 type veth peer name eth1 index 31 netns cloud
	in_cloud sh -c 'ip address add 10.1.0.1/24 dev eth1 && ip link set eth1 up'
	on_node sh -c 'ip address add 10.1.0.2/24 dev eth1 && ip link set eth1 up'
}

# wire_pod POD ADDRESS GATEWAY: its eth0 exists already.
wire_pod() {
	in_pod "$1" sh -c "ip address add $2 dev eth0 && ip link set eth0 up && ip route add default via $3"
}

# expect_pair_guarded: for the pods tenant/other and kube-system/other.
expect_pair_guarded() {
	wait_for in_pod tenant/other lab-client get "$ROUTER4" 80
	wait_for in_pod kube-system/other lab-client get "$ROUTER4" 80
	expect_blocked tenant/other
	in_pod tenant/other lab-send packet-noqdisc "$MOCK4" 80 || true
	expect_served kube-system/other
	expect "$(mock_count "$MOCK4" 80)" -eq 0
}

@test "a new uplink is fenced before the route moves to it, and forgotten when it goes" {
	agent_start
	traffic_start
	add_second_uplink
	wait_for fenced eth1
	on_node ip route add "$MOCK4" via 10.1.0.1
	expect_served kube-system/cloud-driver
	traffic_check
	expect "$(on_node cat /sys/class/net/eth1/statistics/tx_packets)" -gt 5
	on_node ip link delete eth1
	wait_for fenced eth1 false
	agent_status_is '.ready and .repairs.fence == 0' true
}

@test "a route in another table, through a tunnel, is followed" {
	agent_start
	on_node ip link add overlay type vxlan id 7 remote "$ROUTER4" dstport 4789
	in_cloud sh -c "ip link add overlay type vxlan id 7 remote $NODE4 dstport 4789 &&
		ip address add 10.2.0.1/24 dev overlay && ip link set overlay up"
	on_node sh -c 'ip address add 10.2.0.2/32 dev overlay && ip link set overlay up'
	fenced overlay false
	on_node ip route add 169.254.0.0/16 via 10.2.0.1 dev overlay onlink table 7
	wait_for fenced overlay
	traffic_start
	on_node ip rule add to "$MOCK4" table 7
	expect_served kube-system/cloud-driver
	traffic_check
	expect "$(on_node cat /sys/class/net/overlay/statistics/tx_packets)" -gt 5
}

@test "a device with no Ethernet header is fenced" {
	agent_start
	on_node sh -c "ip tuntap add tun0 mode tun && ip address add 10.3.0.2/24 dev tun0 && ip link set tun0 up &&
		ip route add $MOCK4 dev tun0"
	wait_for fenced tun0
	in_pod tenant/host lab-send udp "$MOCK4" 80 3
	in_pod tenant/host lab-send udp "$MOCK4" 53 2
	expect "$(denied tenant/host fence)" -eq 3
}

@test "pods on a bridge" {
	local number=2 pod
	agent_start
	traffic_start
	on_node sh -c 'ip link add cni0 type bridge && ip address add 10.245.200.1/24 dev cni0 && ip link set cni0 up'
	for pod in tenant/other kube-system/other; do
		pod_add "$pod" --no-link
		on_node ip link add "port$number" master cni0 up type veth peer name eth0 netns "$(pod_get "$pod" netns)"
		wire_pod "$pod" "10.245.200.$((number++))/24" 10.245.200.1
	done
	traffic_check
	expect_pair_guarded
	agent_status_is '[.uplinks[].name] | join(" ")' eth0
}

@test "pods on macvlan, whose packets never pass the node's IP stack" {
	local number=50 pod
	agent_start
	traffic_start
	for pod in tenant/other kube-system/other; do
		pod_add "$pod" --no-link
		on_node ip link add link eth0 name "macvlan$number" netns "$(pod_get "$pod" netns)" type macvlan mode bridge
		in_pod "$pod" ip link set "macvlan$number" name eth0
		wire_pod "$pod" "10.0.0.$((number++))/24" "$ROUTER4"
	done
	traffic_check
	expect_pair_guarded
	expect "$(denied tenant/other fence)" -eq 3
}

@test "pods whose packets a CNI redirects past netfilter and the routing table" {
	local pod veth
	on_node lab-rival redirect eth0 /sys/fs/bpf/redirect
	in_cloud ip route add 10.245.0.0/16 via "$NODE4"
	for pod in tenant/other kube-system/other; do
		pod_add "$pod"
		veth=$(pod_get "$pod" veth)
		on_node tc qdisc add dev "$veth" clsact
		on_node tc filter add dev "$veth" ingress protocol ip bpf direct-action pinned /sys/fs/bpf/redirect
	done
	on_node nft "table ip bypassed { chain forward { type filter hook forward priority 0; ip daddr $MOCK4 drop; }; }"
	expect_served tenant/other "$MOCK4" 80
	agent_start
	expect_pair_guarded
}

@test "a Service address that is translated to the mock" {
	on_node nft -f - <<END
table ip service {
	chain pods { type nat hook prerouting priority dstnat; ip daddr 10.96.0.99 dnat to $MOCK4; }
	chain local { type nat hook output priority -100; ip daddr 10.96.0.99 dnat to $MOCK4; }
}
END
	expect_served tenant/web 10.96.0.99 80
	expect_served tenant/host 10.96.0.99 80
	policy_write 'mode: enforce'
	agent_start --policy "$POLICY"
	traffic_start
	for pod in tenant/web tenant/host; do
		run ! in_pod "$pod" lab-send tcp 10.96.0.99 80
		in_pod "$pod" lab-send udp 10.96.0.99 80
	done
	# An exempt pod's pass is noted only for a guarded address.
	policy_apply 'destinations: [10.96.0.99]'
	expect_served kube-system/cloud-driver 10.96.0.99
	traffic_check
}

@test "a tenant's tunnel that ends on the node" {
	on_node sh -c "ip link add overlay type vxlan id 9 dstport 4789 &&
		ip address add 10.245.201.1/24 dev overlay && ip link set overlay up"
	in_pod tenant/web sh -c "ip link add overlay type vxlan id 9 remote $NODE4 dstport 4789 &&
		ip address add 10.245.201.2/24 dev overlay && ip link set overlay up && ip route add $MOCK4 via 10.245.201.1"
	wait_for in_pod tenant/web lab-client get "$MOCK4" 80
	agent_start
	traffic_start
	wait_for agent_status_is '.unattributed.denied.fence > 0' true
	traffic_check
}

@test "of the connections that were open before the guard, only the tenants' are cut" {
	job_start web lab-pod exec tenant/web lab-client hold "$MOCK4" 80 1 300
	job_start host lab-pod exec tenant/host lab-client hold "$MOCK4" 80 1 300
	job_start driver lab-pod exec kube-system/cloud-driver lab-client hold "$MOCK4" 81 20 300
	job_start node lab-client hold "$MOCK4" 82 20 300
	for job in web host driver node; do wait_for grep -q holding "$LAB_STATE/log/$job.log"; done
	agent_start
	mock_reset
	for job in web host driver node; do job_signal "$job" TERM; done
	job_wait driver
	job_wait node
	wait_for agent_status_is '.unattributed.denied.fence > 0 and any(.pods[]; .denied.fence > 0)' true
	expect "$(mock_count "$MOCK4" 80)" -eq 0
}

@test "an uplink that appears while netlink overflows is found" {
	agent_start
	traffic_start
	job_signal agent STOP
	seq 4000 | awk '{printf "route add 172.16.%d.%d dev eth0\n", $1 / 256, $1 % 256}' | on_node ip -batch -
	add_second_uplink
	# shellcheck disable=SC2016
	expect "$(on_node awk '{drops += $9} END {print drops}' /proc/net/netlink)" -gt 0
	job_signal agent CONT
	wait_for fenced eth1
	on_node ip route add "$MOCK4" via 10.1.0.1
	traffic_check
}
