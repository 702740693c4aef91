# shellcheck shell=bash
# A control plane that only stores what large_cluster.jq makes.

large_cluster_up() {
	LAB_API_FLAGS=--disable-admission-plugins=ServiceAccount,PodSecurity lab_up api
	job_stop kube-controller-manager
}

# large_cluster_create NAMESPACES PODS: with 0 pods, the namespaces. What exists already is left as it is.
large_cluster_create() {
	local token
	token=$(kubectl config view --raw -o 'jsonpath={.users[0].user.token}')
	jq -nr --argjson namespaces "$1" --argjson pods "$2" --arg server "https://$NODE4:6443" \
		--arg options "$(printf '%s\n' "oauth2-bearer $token" "cacert $LAB_HOME/tls.crt" 'output /dev/null')" \
		-f "$BATS_TEST_DIRNAME/large_cluster.jq" | tail -n +2 |
		on_node curl --no-progress-meter --parallel --parallel-max 16 --fail-early --config -
}
