#!/usr/bin/env bats
# Two boots of a guest that is itself the node, with the chart installed in the first.
load ../../lab/lab
load ../../e2e/chart

TENANT_PORT=81 ADDED_PORT=82

setup_file() { lab_up; }

# start_caller POD PORT: a pod that calls the mock as its first act, at each start.
start_caller() {
	kube_pod_start "$1" '{"restartPolicy": "Always"}' sh -c "lab-send tcp $MOCK4 $2; lab-send udp $MOCK4 $2
		cat /proc/sys/kernel/random/boot_id; sleep 3000"
}

has_called_in_this_boot() { kubectl -n "${1%/*}" logs "${1#*/}" | grep -f /proc/sys/kernel/random/boot_id; }

# The kubelet of the next boot cannot start the agent's pod then: there is no registry.
remove_agent_image() { on_node ctr --namespace k8s.io images ls -q | grep podfence | xargs ctr --namespace k8s.io images rm; }

@test "before: the chart installs the unit, and the policy changes afterwards" {
	chart_load_image
	chart_install
	systemctl is-enabled podfence
	chart_install --set 'exempt[0].namespace=kube-system,exempt[1].namespace=added'
	wait_for grep added /var/lib/podfence/policy.yaml

	namespace_add tenant
	namespace_add added
	start_caller tenant/web $TENANT_PORT
	start_caller added/web $ADDED_PORT
	wait_for has_called_in_this_boot tenant/web
	expect "$(mock_count "$MOCK4" $TENANT_PORT)" -eq 0
	remove_agent_image
	sync
}

@test "after: the unit alone guards the pods that come back, until the agent's pod takes over" {
	wait_for has_called_in_this_boot tenant/web
	wait_for has_called_in_this_boot added/web
	run ! agent_get /healthz
	expect "$(mock_count "$MOCK4" $TENANT_PORT)" -eq 0
	expect "$(kubectl -n added logs web | head -n 1)" = sent
	expect "$(mock_count "$MOCK4" $ADDED_PORT)" -gt 0

	chart_load_image
	kubectl -n kube-system delete pods -l "$AGENT_SELECTOR"
	wait_for agent_metric_is -eq 1 podfence_enforcing
	agent_metric_is -ge 1 podfence_denied_total namespace=tenant pod=web
	agent_metric_is -eq 0 podfence_unguarded_seconds
	systemctl is-active podfence
	expect "$(mock_count "$MOCK4" $TENANT_PORT)" -eq 0
}
