#!/usr/bin/env bats
# The chart's agent and a real kubelet. Tenants call port 80, and exempt pods 81.
load ../lab/lab
load chart

setup_file() {
	chart_up --set-json 'exempt=[{"namespace": "kube-system"}, {"namespace": "datadog", "serviceAccount": "agent"}]'
	namespace_add tenant
	namespace_add datadog
	kubectl -n datadog create serviceaccount agent
}

setup() { mock_reset; }

phases_are() { expect "$(kubectl -n "$1" get pods -l burst -o 'jsonpath={.items[*].status.phase}' | xargs -n 1 | grep -cx "$2")" -eq "$3"; }

@test "of 30 exempt and 30 tenant pods started at once, the exempt are served on their first try and no tenant is" {
	local i network
	for i in {1..30}; do
		network='{}'
		((i % 2)) || network='{"hostNetwork": true}'
		kube_pod_manifest "kube-system/burst-$i" "$network" lab-client get "$MOCK4" 81
		kube_pod_manifest "tenant/burst-$i" "$network" sh -c "lab-send udp $MOCK4 80; lab-client get $MOCK4 80"
	done | jq '.metadata.labels.burst = "yes"' | kubectl create -f - >/dev/null
	LAB_TIMEOUT=$((LAB_TIMEOUT * 3)) wait_for phases_are kube-system Succeeded 30
	wait_for phases_are tenant Failed 30
	expect "$(kubectl -n kube-system logs -l burst --tail 1 | grep -cx 'calls=1 failures=0 retransmits=0')" -eq 30
	expect "$(mock_count "$MOCK4" 80)" -eq 0
	expect "$(agent_metric podfence_denied_total namespace=tenant layer=refuse)" -eq 30
}

@test "a packet that only the fence sees is counted for its pod, though it was the pod's first act" {
	kube_pod_start tenant/sender '{}' sh -c "lab-send udp $MOCK4 80 3; lab-send packet $MOCK4 80 2; sleep 600"
	wait_for agent_metric_is -eq 5 podfence_denied_total namespace=tenant pod=sender layer=fence
	expect "$(mock_count "$MOCK4" 80)" -eq 0
}

@test "an exemption by service account admits that account alone, also with the API server down" {
	kube_pod_start datadog/agent '{"serviceAccountName": "agent"}' sh -c \
		"lab-client get $MOCK4 81 && lab-client loop $MOCK4 81 100000 600 50"
	kube_pod_start datadog/other '{}' lab-send tcp "$MOCK4" 80 12000 50
	wait_for agent_metric_is -gt 0 podfence_denied_total namespace=datadog pod=other
	api_pause
	# shellcheck disable=SC2016
	on_node sh -c 'kill -KILL "$(pgrep -f "^/usr/bin/podfence agent")"'
	wait_for sh -c "'$LAB_SOURCE/lab' exec '$LAB_PROJECT/build/podfence' status -o json | jq -e .agentRunning"
	api_resume
	agent_wait
	wait_for agent_metric_is -eq 0 podfence_denied_total namespace=datadog pod=agent
	kube_pod_in datadog/agent Running
	expect "$(mock_count "$MOCK4" 81)" -gt 0
	expect "$(mock_count "$MOCK4" 80)" -eq 0
}

@test "static pods are known by their namespace" {
	local namespace port=80
	for namespace in tenant kube-system; do
		kube_pod_manifest "$namespace/static" '{"hostNetwork": true}' sh -c "lab-client get $MOCK6 $port; sleep 600" |
			on_node tee "$LAB_HOME/manifests/$namespace.json" >/dev/null
		port=81
	done
	wait_for agent_metric_is -eq 1 podfence_denied_total namespace=tenant pod=static-node
	wait_for sh -c "'$LAB_SOURCE/lab' exec kubectl -n kube-system logs static-node | grep -x 'calls=1 failures=0 retransmits=0'"
	expect "$(mock_count "$MOCK6" 80)" -eq 0
}

@test "a restart of the kubelet leaves no gap" {
	kubelet_restart
	kube_pod_start kube-system/after '{}' lab-client get "$MOCK4" 82
	wait_for kube_pod_in kube-system/after Succeeded
	expect "$(mock_count "$MOCK4" 81)" -gt 0
	expect "$(mock_count "$MOCK4" 80)" -eq 0
	expect "$(agent_metric podfence_denied_total namespace=datadog pod=agent)" -eq 0
	in_agent status | grep -E '^datadog +other +guarded'
}
