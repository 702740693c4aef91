#!/usr/bin/env bats
# Both ways to take the whole chart off a cluster, with what its test leaves.
load ../lab/lab
load chart
load fleet

setup_file() {
	lab_up
	# What the init container takes for a host with systemd.
	on_node sh -ec "mkdir -p $LAB_HOME/systemd/system; mount --bind $LAB_HOME/systemd /etc/systemd
		cd /sys/fs/cgroup; [ -e cgroup.controllers ] || cd unified; mkdir init.scope"
	chart_load_image
	namespace_add team-a
	kube_pod_start team-a/web
}

calls() { in_kube_pod team-a/web lab-client get "$MOCK4" 80; }

install_all() {
	CHART_CONTROLLER=true chart_install
	kubectl -n kube-system rollout status deployment/podfence-controller --timeout "${LAB_TIMEOUT}s"
	# No unit is installed in memory.
	[[ $(stat -fc %T "$LAB_STATE") == tmpfs ]] || on_node test -e /etc/systemd/system/podfence.service
	on_node test -d /var/lib/podfence
	expect "$(attached_programs)" -gt 0
	run ! calls
}

attached_programs() { on_node bpftool cgroup tree | grep -c podfence; }

# The call shows that the fence has gone too.
node_is_clean() {
	expect "$(on_node find /sys/fs/bpf /etc/systemd /var/lib -maxdepth 3 -name '*podfence*')" = '' &&
		expect "$(attached_programs)" -eq 0 && calls
}

# Of every kind that can be listed, but for Events, which expire.
objects_left() {
	local kinds
	kinds=$(kubectl api-resources --verbs list -o name | grep -v '^events\|^componentstatuses' | paste -sd,)
	kubectl get "$kinds" -A -o name 2>/dev/null | grep podfence || :
}

no_object_is_left() { expect "$(objects_left)" = ''; }

@test "helm test passes, and its rights end with it" {
	install_all
	run -0 helm test podfence -n kube-system --logs --timeout "${LAB_TIMEOUT}s"
	output_has 'passed: the guard is proved on 1 of 1 node'
	expect "$(kubectl -n kube-system get serviceaccounts,roles,clusterroles,clusterrolebindings -o name | grep verify)" = ''
}

@test "helm uninstall leaves nothing on the node or in the cluster" {
	fake_node windows-1 kubernetes.io/os=windows
	kubectl taint node windows-1 podfence/not-ready:NoSchedule theirs:NoSchedule
	helm uninstall podfence -n kube-system --timeout "${LAB_TIMEOUT}s"
	wait_for node_is_clean
	wait_for no_object_is_left
	kubectl get node windows-1 -o json | jq -e '[.spec.taints[].key] | index("theirs") and (index("podfence/not-ready") | not)'
}

@test "uninstall --cluster refuses while the DaemonSet is there, and names a node that it cannot clean" {
	install_all
	run -2 podfence uninstall --cluster
	output_has 'would put the guard back'
	run -2 podfence uninstall
	output_has '--kubeconfig needs --cluster'

	kubectl -n kube-system delete daemonset podfence --cascade=orphan
	fake_node lost-1 kubernetes.io/os=linux
	run -1 podfence uninstall --cluster --image localhost/podfence:absent
	output_has 'gone from 0 of 2 nodes' 'lost-1: the node is not ready' 'node: its pod failed: ' 'ImagePull' \
		'windows-1: a Windows node'
	run ! calls
	kubectl -n kube-system get configmap podfence
}

@test "uninstall --cluster finds the image, and leaves nothing but Helm's record" {
	fake_nodes_remove
	run -0 podfence uninstall --cluster
	output_has 'gone from 1 of 1 nodes' 'deleted ConfigMap/podfence'
	wait_for node_is_clean
	kubectl -n kube-system delete secrets -l owner=helm
	wait_for no_object_is_left
	run -1 podfence verify
	output_has 'podfence is not installed'
}
