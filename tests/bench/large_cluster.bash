# shellcheck shell=bash
# A control plane that only stores what large_cluster.jq makes.

large_cluster_up() {
	LAB_API_FLAGS=--disable-admission-plugins=ServiceAccount,PodSecurity,ResourceQuota lab_up api
	job_stop kube-controller-manager
	ADMIN_TOKEN=$(kubectl config view --raw -o 'jsonpath={.users[0].user.token}')
	export ADMIN_TOKEN
}

# large_cluster_create FROM TO KIND...: a namespace gets $PODS_EACH pods, or 10.
large_cluster_create() {
	local kind
	for kind in "${@:3}"; do
		jq -nr --arg kind "$kind" --argjson from "$1" --argjson to "$2" --argjson pods_each "${PODS_EACH:-10}" \
			--arg server "https://$NODE4:6443" \
			--arg options "$(printf '%s\n' "oauth2-bearer $ADMIN_TOKEN" "cacert $LAB_HOME/tls.crt" fail 'output /dev/null')" \
			-f "$BATS_TEST_DIRNAME/large_cluster.jq" | tail -n +2 |
			on_node curl --no-progress-meter --parallel --parallel-max 16 --fail-early --config - || return
	done
}
