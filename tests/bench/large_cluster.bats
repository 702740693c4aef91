#!/usr/bin/env bats
# The agent's memory and scrape time with 250 pods on its node, in a cluster of 5,000 namespaces.
load ../lab/lab
load large_cluster
load measure

METRICS=http://127.0.0.1:9754/metrics

setup_file() {
	large_cluster_up
	echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}}' | kubectl create -f -
	large_cluster_create 0 5000 namespaces
	PODS_EACH=1 large_cluster_create 0 250 pods
}

synced() {
	local metrics
	metrics=$(on_node curl -fsS "$METRICS") && grep '^podfence_api_synced.* 1$' <<<"$metrics" &&
		! grep '^podfence_api_synced.* 0$' <<<"$metrics"
}

@test "memory and scrape time" {
	kubepods_make
	job_start agent "$PODFENCE" agent --node-name node --kubeconfig "$LAB_HOME/admin.conf"
	wait_for synced
	report 'agent, a scrape' '5000 namespaces' "$(latency 100 "$METRICS")" 'bare curl' "$(latency 100 "${METRICS%/*}/healthz")"
	report 'agent, peak memory' '5000 namespaces' "$(peak_memory agent)"
}
