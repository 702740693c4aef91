#!/usr/bin/env bats
# The whole node, and the helpers that disturb it.
load lab

setup_file() { lab_up; }

@test "a real pod reaches the mock, also after the API server and the kubelet restart" {
	namespace_add tenant
	kube_pod_start tenant/web
	in_kube_pod tenant/web lab-client get "$MOCK4" 80
	expect "$(mock_count "$MOCK4" 80)" -gt 0

	api_pause
	run ! kubectl get --raw /readyz --request-timeout 1s
	api_resume
	api_restart
	kubelet_restart
	kube_pod_start tenant/host '{"hostNetwork": true}' lab-client get "$MOCK6" 81
	wait_for kube_pod_in tenant/host Succeeded
	expect "$(mock_count "$MOCK6" 81)" -gt 0
}
