# shellcheck shell=bash
# podfence as users run it, on a whole node: `load ../lab/lab`, then `load chart`. Needs `make image`.
CHART=$LAB_PROJECT/deploy/chart
PODFENCE_IMAGE=${PODFENCE_IMAGE:-$LAB_PROJECT/build/podfence.oci.tar}
AGENT_SELECTOR=app.kubernetes.io/name=podfence,app.kubernetes.io/component=agent
METRICS_PORT=9754

# chart_up [HELM_OPTION...], in setup_file: a node, the image and the chart.
chart_up() { lab_up && chart_load_image && chart_install "$@"; }

chart_load_image() { image_load "$PODFENCE_IMAGE"; }

# chart_apply [HELM_OPTION...]: installs or upgrades, with the default values but for those given.
# The controller, which is beside the point in most tests and slow to start, is off unless CHART_CONTROLLER=true.
# A container sees the machine's DMI, whose cloud is not the lab's.
chart_apply() {
	helm upgrade --install --reset-values podfence "$CHART" --namespace kube-system --set cloud=unknown \
		--set "controller.enabled=${CHART_CONTROLLER:-false}" "$@" >/dev/null
}

# chart_install [HELM_OPTION...]: the same, and returns once the new agent is ready and alone.
chart_install() { chart_apply "$@" && agent_wait; }

agent_wait() {
	kubectl -n kube-system rollout status daemonset/podfence --timeout "${LAB_TIMEOUT}s" >/dev/null &&
		wait_for agent_pod && return
	kubectl -n kube-system describe pods -l "$AGENT_SELECTOR" >&2
	agent_log --all-containers >&2
	return 1
}

# Prints the name of the agent's pod, and fails unless there is just one.
agent_pod() {
	local names
	names=$(kubectl -n kube-system get pods -l "$AGENT_SELECTOR" -o 'jsonpath={.items[*].metadata.name}')
	echo "$names"
	[[ $names && $names != *' '* ]]
}

# agent_log [KUBECTL_LOGS_OPTION...]
agent_log() { kubectl -n kube-system logs -l "$AGENT_SELECTOR" --tail -1 "$@"; }

# in_agent ARGUMENT...: runs podfence in the agent's container.
in_agent() { kubectl -n kube-system exec daemonset/podfence -c agent -- podfence "$@"; }

agent_token() {
	kubectl -n kube-system get secret podfence-metrics --ignore-not-found -o 'jsonpath={.data.token}' | base64 -d
}

# agent_get PATH: asks the agent, with the chart's token.
agent_get() {
	on_node curl -fsS --max-time 30 -H "Authorization: Bearer $(agent_token)" "http://$NODE4:$METRICS_PORT$1"
}

# agent_metric NAME [LABEL=VALUE...]: the sum of the series that have those labels; 0 if there is none.
agent_metric() {
	local metrics
	metrics=$(agent_get /metrics) || return
	awk -v name="$1" -v labels="${*:2}" '
		BEGIN { count = split(labels, wanted, " ") }
		$1 == name || index($0, name "{") == 1 {
			for (i = 1; i <= count; i++) {
				label = wanted[i] "\""
				sub(/=/, "=\"", label)
				if (!index($0, "{" label) && !index($0, "," label)) next
			}
			sum += $NF
		}
		END { print sum + 0 }' <<<"$metrics"
}

# agent_metric_is OPERATOR NUMBER NAME [LABEL=VALUE...], for wait_for.
agent_metric_is() { expect "$(agent_metric "${@:3}")" "$1" "$2"; }
