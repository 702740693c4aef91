#!/usr/bin/env bats
# What ordinary traffic pays. Each peer has nodes of its own inside the lab, and all are measured in one run:
#
#   NAME-pod 10.9.1.2 ──┬── NAME-node ── uplink ── NAME-far 10.9.0.2
#   NAME-pal 10.9.2.2 ──┘
load ../lab/lab

PEERS=(none iptables nftables empty podfence podfence16 clsact)
# Like nodes differ by where their memory happens to lie, so each figure is the median of several.
COPIES=7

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

protect() {
	case ${1%-*} in
	iptables) in_ns "$1-node" iptables -I FORWARD -d "$MOCK4" -j DROP ;;
	nftables)
		in_ns "$1-node" nft "table ip guard { chain forward { type filter hook forward priority 0; ip daddr $MOCK4 drop; }; }"
		;;
	empty) in_ns "$1-node" lab-rival tcx far "/run/bench/$1/link" ;;
	podfence) guard "$1" env --cloud aws ;;
	podfence16) guard "$1" env --cloud aws --policy /run/bench/policy.yaml ;;
	clsact) guard "$1" 'lab-rival no-tcx' --cloud aws ;;
	esac
}

nodes() {
	local copy
	for ((copy = 0; copy < COPIES; copy++)); do printf '%s\n' "${PEERS[@]/%/-$copy}"; done
}

setup_file() {
	local node
	lab_up bare
	for node in $(nodes); do make_node "$node"; done
	on_node lab-seal
	echo "destinations: [$(seq -s, -f 192.0.2.%g 14)]" | on_node tee /run/bench/policy.yaml >/dev/null
	for node in $(nodes); do protect "$node"; done
}

place() { echo "/run/netns/$1-pod:$(cgroup_of "$1")/kubepods/pod1:/run/netns/$1-$2"; }

# compare TITLE JOB ADDRESS END: prints what each peer adds, and the second least and second most of its nodes.
compare() {
	local node places=() times
	for node in $(nodes); do places+=("$(place "$node" "$4")"); done
	times=$(on_node lab-pair "$2" "$3" "${places[@]}")
	jq -rs --arg title "$1" '$ARGS.positional as $names | ($names | length) as $count | .[0] as $first | .[0] = 0
		| [range($count) as $peer | [.[range($peer; length; $count)]] | sort | [.[length / 2 | floor], .[1], .[-2]]]
		| .[0][0] as $bare | "\($title): \($first + $bare) ns with no guard",
		(to_entries[] | (.value | map(. - $bare)) as [$median, $low, $high]
			| "  \($names[.key]): \($median) ns (\($low) to \($high)), \($median * 1000 / ($first + $bare) | round / 10)%")
	' --args "${PEERS[@]}" <<<"$times" >&3
}

@test "a packet that leaves the node" { compare 'One datagram out of the node' datagram 10.9.0.2 far; }
@test "a packet between two pods" { compare 'One datagram from pod to pod' datagram 10.9.2.2 pal; }
@test "TCP throughput" { compare '64 KiB by TCP out of the node' stream 10.9.0.2 far; }
@test "TCP connections" { compare 'One connection out of the node' connect 10.9.0.2 far; }

@test "a refused connect" {
	echo "A refused connect(): $(on_node lab-pair refusal "$MOCK4" "$(place podfence-0 far)") ns" >&3
}
