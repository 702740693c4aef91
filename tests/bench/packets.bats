#!/usr/bin/env bats
# What ordinary traffic pays. Each peer has a node of its own inside the lab, and all are measured in one run:
#
#   NAME-pod 10.9.1.2 ──┬── NAME-node ── uplink ── NAME-far 10.9.0.2
#   NAME-pal 10.9.2.2 ──┘
load ../lab/lab

PEERS=(none iptables nftables empty podfence podfence16 clsact)

in_ns() { on_node nsenter --net="/run/netns/$1" "${@:2}"; }
cgroup_of() { echo "$(dirname "$(kubepods_path)")/bench/$1"; }

make_node() {
	local end number=0
	on_node mkdir -p "$(cgroup_of "$1")/kubepods/pod1" "/run/bench/$1"
	on_node mount -t bpf bpf "/run/bench/$1"
	on_node ip netns add "$1-node"
	in_ns "$1-node" sysctl -qw net.ipv4.ip_forward=1
	for end in far pod pal; do
		on_node ip netns add "$1-$end"
		in_ns "$1-node" ip -batch - <<END
link add $end type veth peer name eth0 netns $1-$end
address add 10.9.$number.1/32 dev $end
link set $end up
route add 10.9.$number.2/32 dev $end
END
		in_ns "$1-$end" ip -batch - <<END
address add 10.9.$number.2/24 dev eth0
link set eth0 up
route add default via 10.9.$number.1
END
		number=$((number + 1))
	done
	in_ns "$1-node" ip route add default via 10.9.0.2
}

# guard NAME WRAPPER OPTION...: the agent attaches its programs and exits, which leaves them in place.
guard() {
	# shellcheck disable=SC2086
	job_start "$1" env -u KUBECONFIG nsenter --net="/run/netns/$1-node" $2 "$PODFENCE" agent --bpffs "/run/bench/$1" \
		--cgroup-root "$(cgroup_of "$1")" --metrics-addr off --health-socket off "${@:3}"
	wait_for grep -q msg=ready "$LAB_STATE/log/$1.log"
	job_stop "$1"
}

setup_file() {
	local peer
	lab_up bare
	for peer in "${PEERS[@]}"; do make_node "$peer"; done
	on_node lab-seal
	in_ns iptables-node iptables -I FORWARD -d "$MOCK4" -j DROP
	in_ns nftables-node nft "table ip guard { chain forward { type filter hook forward priority 0; ip daddr $MOCK4 drop; }; }"
	in_ns empty-node lab-rival tcx far /run/bench/empty/link
	echo "destinations: [$(seq -s, -f 192.0.2.%g 14)]" | on_node tee /run/bench/policy.yaml >/dev/null
	guard podfence env --cloud aws
	guard podfence16 env --cloud aws --policy /run/bench/policy.yaml
	guard clsact 'lab-rival no-tcx' --cloud aws
}

# compare TITLE JOB ADDRESS END
compare() {
	local peer places=() times
	for peer in "${PEERS[@]}"; do places+=("/run/netns/$peer-pod:$(cgroup_of "$peer")/kubepods/pod1:/run/netns/$peer-$4"); done
	times=$(on_node lab-pair "$2" "$3" "${places[@]}")
	awk -v title="$1" -v peers="${PEERS[*]}" '{
		printf "%s: %d ns with no guard\n", title, $1
		for (i = 2; i <= split(peers, name); i++) printf "  %-12s %+6d ns %+6.1f%%\n", name[i], $i, 100 * $i / $1
	}' <<<"$times" >&3
}

@test "a packet that leaves the node" { compare 'One datagram out of the node' datagram 10.9.0.2 far; }
@test "a packet between two pods" { compare 'One datagram from pod to pod' datagram 10.9.2.2 pal; }
@test "TCP throughput" { compare '64 KiB by TCP out of the node' stream 10.9.0.2 far; }
@test "TCP connections" { compare 'One connection out of the node' connect 10.9.0.2 far; }

@test "a refused connect" {
	local place
	place=/run/netns/podfence-pod:$(cgroup_of podfence)/kubepods/pod1:/run/netns/podfence-far
	echo "A refused connect(): $(on_node lab-pair refusal "$MOCK4" "$place") ns" >&3
}
