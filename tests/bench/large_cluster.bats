# The agent's memory and scrape time with 250 pods on its node, in a cluster of 5,000 namespaces.
#   make all lab-tools && sudo bats tests/bench/large_cluster.bats
PODFENCE=${PODFENCE:-$BATS_TEST_DIRNAME/../../build/podfence}
load ../lab/lab
load large_cluster

setup_file() {
	large_cluster_up
	echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}}' | kubectl create -f -
	large_cluster_create 5000 0
	large_cluster_create 5000 250
}

scrape() { on_node curl -fsS "$@" http://127.0.0.1:9754/metrics; }

synced() { (($(scrape | grep -c '^podfence_api_synced.* 1$') == 3)); }

@test "memory and scrape time" {
	kubepods_make
	job_start agent "$PODFENCE" agent --node-name node --kubeconfig "$LAB_HOME/admin.conf"
	wait_for synced
	{
		echo "pods on the node: $(kubectl get --raw '/api/v1/pods?fieldSelector=spec.nodeName=node' | wc -c) bytes"
		echo "findings: $(scrape | grep -c '^podfence_findings{'); $(scrape | grep '^podfence_findings_omitted')"
		echo "median scrape: $(for _ in {1..21}; do scrape -o /dev/null -w '%{time_total}\n'; done | sort -n | sed -n 11p) s"
		on_node grep -E '^(VmHWM|VmRSS|RssAnon)' "/proc/$(job_pid agent)/status"
	} >&3
}
