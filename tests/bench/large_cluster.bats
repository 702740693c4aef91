# The agent's memory and scrape time with 250 pods on its node, in a cluster of 5,000 namespaces.
#   make all lab-tools && sudo bats tests/bench/large_cluster.bats
PODFENCE=${PODFENCE:-$BATS_TEST_DIRNAME/../../build/podfence}
load ../lab/lab

# create PODS: with 0, the namespaces.
create() {
	local options
	options="header = \"Authorization: Bearer $(kubectl config view --raw -o 'jsonpath={.users[0].user.token}')\"
		cacert = $LAB_HOME/tls.crt
		output = /dev/null
		fail"
	jq -nr --argjson namespaces 5000 --argjson pods "$1" --arg server "https://$NODE4:6443" --arg options "$options" \
		-f "$BATS_TEST_DIRNAME/large_cluster.jq" | tail -n +2 |
		on_node curl --no-progress-meter --parallel --parallel-max 16 --fail-early --config -
}

setup_file() {
	LAB_API_FLAGS=--disable-admission-plugins=ServiceAccount,PodSecurity lab_up api
	job_stop kube-controller-manager
	echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}}' | kubectl create -f -
	create 0
	create 250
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
