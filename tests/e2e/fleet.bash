# shellcheck shell=bash
# For the commands that span a cluster: `load ../lab/lab`, `load chart`, then `load fleet`.

podfence() { on_node "$PODFENCE" "$@" --kubeconfig "${AS_USER:-$LAB_HOME/admin.conf}"; }

# output_has TEXT...: each is in the output of the last `run`.
output_has() {
	local text
	for text; do
		# shellcheck disable=SC2154
		[[ $output == *"$text"* ]] || expect "$output" = "*$text*" || return
	done
}

# policy_set HELM_OPTION...: changes values, and returns once the agent has the new policy.
policy_set() {
	local before
	before=$(agent_get /status | jq -r .policy.hash)
	helm upgrade podfence "$CHART" -n kube-system --reuse-values "$@" >/dev/null
	policy_refresh
	wait_for status_is ".policy.hash != \"$before\""
}

policy_refresh() {
	kubectl -n kube-system annotate pods -l "$AGENT_SELECTOR" --overwrite refreshed="$(date +%s%N)" >/dev/null
}

status_is() { agent_get /status | jq -e "$1"; }

# fake_node NAME LABEL=VALUE: a Node object with no kubelet.
fake_node() {
	jq -n --arg name "$1" --arg key "${2%=*}" --arg value "${2#*=}" \
		'{apiVersion: "v1", kind: "Node", metadata: {name: $name, labels: {($key): $value, fake: "true"}}}' |
		kubectl create -f - >/dev/null
}

fake_nodes_remove() { kubectl delete nodes -l fake --wait=false >/dev/null; }

# Whatever verify made is gone, or on its way.
verify_left_nothing() {
	expect "$(kubectl get pods -A -l podfence/run -o name)" = '' &&
		kubectl get namespaces -o json |
		jq -e 'all(.items[]; .metadata.deletionTimestamp or (.metadata.name | contains("podfence") | not))'
}
