# shellcheck shell=bash
# The controller as plain processes beside `lab_up api`, with the chart's arguments and rights:
# `load ../lab/lab`, then `load controller`. Replicas are numbered from 1, and the API server calls the first.
CONTROLLER_TOKEN=controller-metrics-token

controller_port() { echo $((9440 + $1)); }

# controller_install [HELM_OPTION...]: applies the chart but for its Deployment, with webhooks by URL.
controller_install() {
	local all=$LAB_STATE/controller.json
	helm template podfence "$LAB_PROJECT/deploy/chart" --namespace kube-system --no-hooks --kube-version 1.34.0 "$@" |
		kubectl create --dry-run=client --validate=false -o json -f - >"$all"
	jq -r 'select(.kind == "Deployment").spec.template.spec.containers[0].args[]' "$all" >"$LAB_STATE/controller.args"
	jq --arg url "https://127.0.0.1:$(controller_port 1)/" '
		select(.kind != "Deployment") |
		if .webhooks then .webhooks[].clientConfig = {url: $url} else . end' "$all" |
		kubectl apply --server-side --force-conflicts --validate=false -f - >/dev/null
	echo "$CONTROLLER_TOKEN" >"$LAB_STATE/controller.token"
	on_node cat "$LAB_HOME/admin.conf" |
		sed "s/token: \"[^\"]*\"/token: $(kubectl -n kube-system create token podfence-controller --duration 24h)/" \
			>"$LAB_STATE/controller.conf"
}

# controller_start NUMBER [OPTION...]: returns once it is ready and the webhooks trust it. Its job is
# controller-NUMBER. The options come after the chart's, and so win.
controller_start() {
	local arguments
	mapfile -t arguments <"$LAB_STATE/controller.args"
	job_start "controller-$1" "$PODFENCE" "${arguments[@]}" --kubeconfig "$LAB_STATE/controller.conf" \
		--namespace kube-system --replica "controller-$1" --service-host 127.0.0.1 --drain 200ms \
		--webhook-addr ":$(controller_port "$1")" --metrics-addr "127.0.0.1:$((9760 + $1))" \
		--metrics-token-file "$LAB_STATE/controller.token" "${@:2}"
	wait_for controller_has "$1" '^podfence_controller_ready 1' &&
		wait_for controller_has "$1" '^podfence_webhooks_current 1' && return
	controller_log "$1" >&2
	return 1
}

# controller_stop NUMBER [SIGNAL]
controller_stop() { job_stop "controller-$1" "${@:2}"; }
controller_log() { job_log "controller-$1"; }

controller_metrics() {
	on_node curl -fsS --max-time 30 -H "Authorization: Bearer $CONTROLLER_TOKEN" "http://127.0.0.1:$((9760 + $1))/metrics"
}

# controller_has NUMBER PATTERN, controller_lacks NUMBER PATTERN: of its metrics, for wait_for.
controller_has() {
	local metrics
	metrics=$(controller_metrics "$1") && grep -E -- "$2" <<<"$metrics"
}

controller_lacks() {
	local metrics
	metrics=$(controller_metrics "$1") && ! grep -E -- "$2" <<<"$metrics"
}

controller_leads() { controller_has "$1" '^podfence_controller_leader 1'; }

# controller_url FEATURE: that of its first webhook, with the secret path.
controller_url() {
	kubectl get validatingwebhookconfiguration "podfence-$1" -o 'jsonpath={.webhooks[0].clientConfig.url}'
}
