#!/usr/bin/env bats
# The agent on a node with 250 pods, 25 of them exempt.
load ../lab/lab
load ../guard/guard

setup_file() {
	guard_up
	# shellcheck disable=SC2016
	on_node bash -ec 'for ((i = 4; i <= 250; i++)); do
		namespace=team-$i
		((i % 10)) || namespace=kube-system
		mkdir "$1/burstable/podpod-$i" "/var/log/pods/${namespace}_app-${i}_pod-$i"
		echo "link add pod$i type veth peer name eth$i netns spare"
	done >/run/links; ip netns add spare; ip -batch /run/links' - "$(kubepods_path)"
}

teardown() { guard_reset; }

median() { sort -n | awk '{values[NR] = $1} END {print values[int((NR + 1) / 2)]}'; }

# Prints the milliseconds from the agent's start to its word that the guard is in effect, and ends it.
time_start() {
	# shellcheck disable=SC2016
	on_node env -u KUBECONFIG bash -c 'start=${EPOCHREALTIME/./}
		coproc exec "$1" agent 2>&1
		while read -r line && [[ $line != *msg=ready* ]]; do :; done <&"${COPROC[0]}"
		echo $(((${EPOCHREALTIME/./} - start) / 1000))
		kill "$COPROC_PID" && wait' - "$PODFENCE"
}

@test "start to guard in effect" {
	echo "First start: $(for _ in {1..11}; do time_start && on_node "$PODFENCE" uninstall >/dev/null; done | median) ms" >&3
	echo "Restart: $(for _ in {1..11}; do time_start; done | median) ms" >&3
}

@test "pod directory to exemption, while a tenant floods" {
	local median p99
	agent_start --keep-finished 1s
	job_start tenant-udp lab-pod exec tenant/web lab-send udp "$MOCK4" 80 10000000
	read -r median p99 < <(on_node lab-admit "$(kubepods_path)/burstable" "$PINS/v1/roles")
	job_running tenant-udp
	echo "Exemption: median $median us, 99th percentile $p99 us" >&3
}

@test "at rest, a scrape, and the kernel's memory" {
	local before
	agent_start
	before=$(job_cpu_ns agent)
	sleep 30
	awk -v ns=$(($(job_cpu_ns agent) - before)) 'BEGIN {printf "At rest: %.3f%% of a core\n", ns / 3e8}' >&3
	echo "Scrape: $(for _ in {1..21}; do
		on_node curl -fso /dev/null -w '%{time_total}\n' http://127.0.0.1:9754/metrics
	done | median) s" >&3
	# shellcheck disable=SC2016
	on_node sh -c 'for map in "$1"/*; do [ -d "$map" ] || bpftool -j map show pinned "$map"; done' - "$PINS/v1" |
		jq -rs '"Kernel maps: \(map(.bytes_memlock) | add / 1024 | round) KiB"' >&3
}

# Prints the seconds until the SDK's credential chain gives up on the metadata service.
give_up() {
	in_pod tenant/web /usr/bin/python3 -c 'import time, botocore.utils
fetcher = botocore.utils.InstanceMetadataFetcher(env={})
start = time.perf_counter()
assert not fetcher.retrieve_iam_role_credentials()
print("%.4f" % (time.perf_counter() - start))'
}

@test "an AWS SDK gives up" {
	/usr/bin/python3 -c 'import botocore' || skip 'python3-botocore is not installed'
	on_node iptables -I FORWARD -d "$MOCK4" -j DROP
	echo "botocore behind the iptables rule: $(give_up) s" >&3
	on_node iptables -D FORWARD 1
	agent_start
	echo "botocore behind podfence: $(for _ in {1..5}; do give_up; done | median) s" >&3
}
