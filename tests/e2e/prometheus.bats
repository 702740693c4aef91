#!/usr/bin/env bats
# A real Prometheus finds and scrapes the agent with what the chart ships, and tenants cannot.
# shellcheck disable=SC2016
load ../lab/lab
load chart

PROMETHEUS=http://127.0.0.1:9090 OPERATED=http://127.0.0.1:9091

# start_prometheus NAME URL: reads one scrape configuration as JSON. Only what a pod would find mounted is changed.
start_prometheus() {
	local config=$BATS_FILE_TMPDIR/$1.json
	jq --arg token "$BATS_FILE_TMPDIR/token" --arg kubeconfig "$LAB_HOME/admin.conf" --arg rules "$CHART/files/alerts.yaml" '{
		global: {scrape_interval: "1s", evaluation_interval: "1s"}, rule_files: [$rules],
		scrape_configs: [.authorization.credentials_file = $token
			| .kubernetes_sd_configs[0].kubeconfig_file = $kubeconfig]}' >"$config"
	job_start "$1" prometheus --config.file "$config" --web.listen-address "${2#http://}" \
		--storage.tsdb.path "$LAB_HOME/$1"
}

# What the Prometheus Operator makes of the PodMonitor: its own rules, and then the monitor's.
translate_pod_monitor() {
	helm template podfence "$CHART" --namespace kube-system --set monitoring.podMonitor.enabled=true \
		--show-only templates/monitoring.yaml | yq '
		def snake: with_entries(.key |= gsub("(?<c>[A-Z])"; "_" + (.c | ascii_downcase)));
		def meta: "__meta_kubernetes_" + .;
		select(.kind == "PodMonitor") | .metadata.namespace as $namespace | .spec.selector.matchLabels as $labels
		| .spec.podMetricsEndpoints[0] | select(.authorization.credentials == {name: "podfence-metrics", key: "token"})
		| {job_name: "podMonitor/\($namespace)/podfence/0", honor_labels: .honorLabels, metrics_path: .path,
		   kubernetes_sd_configs: [{role: "pod", namespaces: {names: [$namespace]}}],
		   relabel_configs: [
			($labels | to_entries[]
			| {action: "keep", source_labels: ["pod_label_" + (.key | gsub("[./]"; "_")) | meta], regex: .value}),
			({namespace: "namespace", container: "pod_container_name", pod: "pod_name"} | to_entries[]
			| {source_labels: [.value | meta], target_label: .key}),
			{target_label: "job", replacement: "\($namespace)/podfence"},
			(.relabelings[] | snake)]}'
}

setup_file() {
	lab_up
	chart_load_image
	namespace_add tenant
	kube_pod_start tenant/web
	chart_install --set 'observe={trial}'
	agent_token >"$BATS_FILE_TMPDIR/token"
	yq '.scrape_configs[0]' "$CHART/files/scrape-config.yaml" | start_prometheus prometheus $PROMETHEUS
	translate_pod_monitor | start_prometheus operated $OPERATED
	namespace_add trial
	kube_pod_start tenant/host '{"hostNetwork": true}'
	kube_pod_start trial/web '{}' sh -c "lab-client get $MOCK4 80; sleep 600"
	in_kube_pod tenant/web lab-send tcp "$MOCK4" 80 3 || true
}

# answers URL QUERY FILTER: whether the jq filter holds for the query's result.
answers() {
	on_node curl -sS "$1/api/v1/query" --data-urlencode "query=$2" | tee /dev/stderr |
		jq -e ".status == \"success\" and (.data.result | $3)" >/dev/null
}

scrapes_the_agent() {
	wait_for answers "$1" up 'map([.metric, .value[1]]) == [[{__name__: "up", job: "podfence", instance: "node", node: "node"}, "1"]]'
	wait_for answers "$1" 'podfence_denied_total{namespace="tenant", pod="web", layer="refuse", node="node"}' '.[0].value[1] == "3"'
	wait_for answers "$1" 'podfence_findings{check="host-network", namespace="tenant", name="host", pod=""}' 'length == 1'
	answers "$1" '{exported_namespace!=""} or {exported_pod!=""}' 'length == 0'
}

# status_for POD ADDRESS PATH [WGET_OPTION...]: the HTTP status that the pod gets.
status_for() {
	in_kube_pod "$1" timeout 30 wget -S -O /dev/null "${@:4}" "http://$2:$METRICS_PORT$3" 2>&1 | awk '$1 ~ /^HTTP/ {print $2; exit}'
}

tenants_get() {
	local path
	for path in /metrics /status; do
		expect "$(status_for tenant/web "$NODE4" $path)" = "$1"
		expect "$(status_for tenant/host "$NODE4" $path)" = "$1"
		expect "$(status_for tenant/host 127.0.0.1 $path)" = "$1"
	done
}

@test "the plain scrape configuration finds the agent, and keeps the tenants' labels" {
	scrapes_the_agent $PROMETHEUS
	agent_get /metrics | promtool check metrics
}

@test "so does the PodMonitor" {
	scrapes_the_agent $OPERATED
}

@test "every query of the dashboard has an answer" {
	local query count=0
	while read -r query; do
		wait_for answers $PROMETHEUS "$query" 'length > 0'
		count=$((count + 1))
	done < <(jq -r '(.panels[].targets[].expr, (.templating.list[] | select(.type == "query").query
			| sub("^label_values\\((?<of>.*), (?<by>\\w+)\\)$"; "count by (\(.by)) (\(.of))")))
		| gsub("\\$(node|namespace)"; ".*") | gsub("\\$__(rate_interval|range)"; "1m")' "$CHART/files/dashboard.json")
	expect "$count" -gt "$(jq '.panels | length' "$CHART/files/dashboard.json")"
}

@test "the alerts read metrics that the agent has, and only the pod that ran before it raises one" {
	local name
	grep -o 'podfence_[a-z_]*' "$CHART/files/alerts.yaml" | sort -u | while read -r name; do
		wait_for answers $PROMETHEUS "$name" 'length > 0' || exit
	done
	wait_for answers $PROMETHEUS ALERTS 'map(.metric.alertname) == ["PodfenceRanUnguarded"]'
}

@test "a tenant cannot read the metrics or the status, even with its own account's token" {
	tenants_get 401
	expect "$(status_for tenant/web "$NODE4" /metrics \
		--header "Authorization: Bearer $(kubectl -n tenant create token default)")" = 401
	expect "$(status_for tenant/web "$NODE4" /metrics --header "Authorization: Bearer $(agent_token)")" = 200
}

@test "the metrics' token has no right that any account lacks" {
	diff <(kubectl auth can-i --list -n kube-system --token "$(agent_token)") \
		<(kubectl auth can-i --list -n kube-system --token "$(kubectl -n tenant create token default)")
	run -1 kubectl auth can-i list pods -n kube-system --token "$(agent_token)"
}

@test "one value opens them" {
	chart_install --set metrics.open=true
	wait_for agent_get /metrics
	tenants_get 200
}
