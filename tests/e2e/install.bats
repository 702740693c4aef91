#!/usr/bin/env bats
# The chart on a node that looks as if it ran systemd. tests/vm/boot.bats boots what the init container writes.
load ../lab/lab
load chart

UNIT=/etc/systemd/system/podfence.service UNIT_HOME=/var/lib/podfence

setup_file() {
	lab_up
	on_node sh -ec "mkdir -p $LAB_HOME/systemd/system; mount --bind $LAB_HOME/systemd /etc/systemd
		cd /sys/fs/cgroup; [ -e cgroup.controllers ] || cd unified; mkdir init.scope"
	chart_load_image
	chart_install
	namespace_add tenant
	kube_pod_start tenant/web
}

needs_a_lasting_disk() {
	[[ $(stat -fc %T "$LAB_STATE") != tmpfs ]] || skip "the lab's state is in memory, where no unit is installed"
}

@test "a policy change takes effect in the same container" {
	local before
	containers() { kubectl -n kube-system get pods -l "$AGENT_SELECTOR" -o 'jsonpath={.items[*].status.containerStatuses[*].containerID}'; }
	before=$(containers)
	run ! in_kube_pod tenant/web lab-client get "$MOCK4" 80
	expect "$(mock_count "$MOCK4" 80)" -eq 0

	chart_install --set 'exempt[0].namespace=kube-system,exempt[1].namespace=tenant'
	wait_for in_kube_pod tenant/web lab-client get "$MOCK4" 80
	expect "$(containers)" = "$before"
}

@test "the boot unit reads the current policy, and falls back on the one at install" {
	needs_a_lasting_disk
	expect "$(on_node systemctl --root / is-enabled podfence.service)" = enabled
	on_node grep 'namespace: tenant' $UNIT_HOME/policy.yaml
	on_node grep 'namespace: kube-system' $UNIT_HOME/fallback-policy.yaml
	run ! on_node grep tenant $UNIT_HOME/fallback-policy.yaml
	on_node sh -c "\$(sed -n 's/^ExecStart=\(.*\) agent .*/\1/p' $UNIT) --version"
}

@test "turning the boot unit off removes it" {
	needs_a_lasting_disk
	on_node test -e $UNIT
	chart_install --set bootUnit.enabled=false
	expect "$(on_node find /etc/systemd $UNIT_HOME ! -type d)" = ''
	wait_for agent_metric_is -eq 1 podfence_enforcing
}

@test "the API server accepts the plain manifest" {
	kubectl apply --dry-run=server --validate=strict -f "$LAB_PROJECT/deploy/podfence.yaml" | grep ^daemonset
}
