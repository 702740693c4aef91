#!/usr/bin/env bats
# What agents cost the control plane, in a cluster of 5,000 namespaces and 5,000 pods.
load ../lab/lab
load large_cluster

AGENTS=20

setup_file() {
	large_cluster_up
	jq -n '{apiVersion: "v1", kind: "Node", metadata: {name: "other-0"}}' | kubectl create -f -
	large_cluster_create 0 5000 namespaces
	PODS_EACH=1 large_cluster_create 0 5000 pods
	kubepods_make
	on_node nft 'table ip measured { counter answers {}; chain out { type filter hook output priority 0;
		tcp sport 6443 counter name answers; }; }'
}

# Prints the CPU nanoseconds of the API server and of etcd, and the bytes that the API server has sent.
spent() {
	echo "$(job_cpu_ns kube-apiserver) $(job_cpu_ns etcd)" \
		"$(on_node nft -j list counter ip measured answers | jq '.nftables[1].counter.bytes')"
}

# cost TITLE DIVISOR COMMAND...
cost() {
	local before
	before=$(spent)
	"${@:3}"
	awk -v title="$1" -v n="$2" '{ printf "%s: API server %.2f ms, etcd %.2f ms, %.1f KiB\n", title,
		($4 - $1) / n / 1e6, ($5 - $2) / n / 1e6, ($6 - $3) / n / 1024 }' <<<"$before $(spent)" >&3
}

# All but the first stand by, and watch as it does.
start_agents() {
	local i
	for ((i = 0; i < AGENTS; i++)); do
		job_start "agent-$i" "$PODFENCE" agent --node-name other-0 --kubeconfig "$LAB_HOME/admin.conf" --health-socket off
		wait_for grep -q 'watching the API server' "$LAB_STATE/log/agent-$i.log"
	done
}

relabel() { kubectl label namespace team-{0..199} "round=$1" --overwrite >/dev/null; }

@test "the load on the control plane" {
	cost 'A second with no agent' 30 sleep 30
	cost 'A change to a namespace, with no agent' 200 relabel 1
	cost "An agent's start on a node with 47 pods" "$AGENTS" start_agents
	cost "A change to a namespace, with $AGENTS agents" 200 relabel 2
	cost "A second with $AGENTS agents" 30 sleep 30
}
