#!/usr/bin/env bats
# The policy file, and changing it under traffic.
load ../lab/lab
load guard

setup_file() {
	guard_up
	pod_add team-a/app
	pod_add kube-system/ztunnel-x7
}

setup() {
	policy_write 'mode: enforce'
	agent_start --policy "$POLICY"
}

teardown() { guard_reset; }

would_deny() { metric "podfence_would_deny_total{namespace=\"${1%/*}\",pod=\"${1#*/}\",layer=\"$2\"}"; }

@test "observe counts each connection once, and lets it through" {
	policy_apply 'mode: observe'
	expect_served tenant/web "$MOCK4" 80
	expect_served tenant/host "$MOCK6" 80
	in_pod tenant/host lab-send udp "$MOCK4" 80 3
	expect "$(mock_count "$MOCK4" 80 udp)" -eq 3
	expect "$(would_deny tenant/web refuse) $(would_deny tenant/web fence)" = '1 0'
	expect "$(would_deny tenant/host refuse) $(would_deny tenant/host fence)" = '1 3'
	expect "$(would_deny / fence)" -eq 0
	agent_status_is '[.pods[], .unattributed | .denied[]] | add' 0
	metric_is podfence_enforcing 0
	agent_get /readyz
	wait_for agent_logged 'msg="would deny" namespace=tenant pod=web'
	policy_apply 'mode: enforce'
	expect_blocked tenant/web
	expect_blocked tenant/host
}

@test "one namespace stays observed while the rest are enforced" {
	policy_apply 'observe: [team-*]'
	expect_served team-a/app
	expect "$(would_deny team-a/app refuse)" -eq 1
	expect_blocked tenant/web
	metric_is podfence_enforcing 1
}

@test "disabled detaches everything, and keeps the counters for the way back" {
	expect_blocked tenant/web
	policy_apply 'mode: disabled'
	expect "$(on_node ls "$PINS/v1/links")$(on_node tc filter show dev eth0 egress)" = ''
	expect_served tenant/web "$MOCK4" 80
	metric_is podfence_enforcing 0
	policy_apply 'mode: enforce'
	expect_blocked tenant/web
	expect_served kube-system/cloud-driver
	expect "$(denied tenant/web refuse)" -eq 2
	metric_is 'podfence_repairs_total{layer="fence"}' 0
}

@test "patterns exempt, and neverExempt wins" {
	expect_blocked kube-system/ztunnel-x7
	policy_apply 'exempt: [{namespace: "te*"}]' 'neverExempt: [{namespace: tenant, pod: h*}]'
	expect_served tenant/web
	expect_served team-a/app
	expect_blocked tenant/host
	expect_blocked kube-system/cloud-driver
	agent_status_is '.policy.exempt[0].calls' 2
}

@test "an exemption by service account waits for the API server" {
	policy_apply 'exempt: [{namespace: team-a, serviceAccount: "*"}]'
	expect_blocked team-a/app
}

@test "more destinations, whole or by port" {
	mock_add 192.0.2.7
	mock_add 192.0.2.8
	expect_served tenant/web 192.0.2.7 80
	policy_apply 'destinations: [192.0.2.7, {address: 192.0.2.8, ports: [80]}]'
	expect_blocked tenant/web 192.0.2.7
	expect_blocked tenant/host 192.0.2.8
	expect_blocked tenant/web
	expect_served tenant/web 192.0.2.8 81
	expect_served kube-system/cloud-driver 192.0.2.7
}

@test "changes leave no gap" {
	local round
	traffic_start
	for round in 1 2 3 4; do
		policy_apply "destinations: [192.0.2.$round]" "observe: [team-$round]"
	done
	traffic_check
	expect "$(agent_logged 'policy applied' | wc -l)" -eq 5
}

@test "a revoked exemption ends open connections" {
	pod_add kube-system/node-agent --host-network
	for pod in cloud-driver node-agent; do
		job_start "$pod" lab-pod exec "kube-system/$pod" lab-client hold "$MOCK4" 81 1 300
		wait_for grep -q holding "$LAB_STATE/log/$pod.log"
	done
	policy_apply 'exempt: []'
	mock_reset
	job_signal cloud-driver TERM
	job_signal node-agent TERM
	wait_for agent_status_is '.unattributed.denied.fence > 0 and any(.pods[]; .denied.fence > 0)' true
	on_node lab-client get "$MOCK4" 82
	expect "$(mock_count "$MOCK4" 81)" -eq 0
	job_stop cloud-driver KILL
	pod_remove kube-system/node-agent
}

@test "a broken file is refused with its line, and the last good policy stays across a restart" {
	local good
	policy_apply 'exempt: [{namespace: team-a}]'
	good=$(agent_status .policy.hash)
	policy_write 'mode: observe' 'exempt:' '  - namespace: tenant' '    serviceAcount: web'
	wait_for metric_is podfence_policy_valid 0
	agent_logged "$POLICY:4: unknown key \\\"serviceAcount\\\""
	job_stop agent KILL
	agent_start --policy "$POLICY"
	metric_is podfence_policy_valid 0
	metric_is "podfence_policy_info{hash=\"$good\",mode=\"enforce\"}" 1
	expect_served team-a/app
	expect_blocked tenant/web
	on_node rm "$POLICY"
	wait_for agent_logged "$POLICY: No such file"
	expect_served team-a/app
	policy_apply 'mode: enforce'
	metric_is podfence_policy_valid 1
}

@test "a broken file with no earlier policy leaves the node closed, and not ready" {
	guard_reset
	policy_write 'mode: [observe'
	agent_launch agent --policy "$POLICY"
	wait_for agent_get /healthz
	run -1 on_node "$PODFENCE" health ready
	[[ $output == *"$POLICY:2: "*'the default one is enforced'* ]]
	expect_blocked tenant/web
	expect_served kube-system/cloud-driver
	policy_write 'mode: observe'
	wait_for agent_get /readyz
}

@test "a boot unit falls back to its copy when the file is gone" {
	guard_reset
	policy_write 'exempt: [{namespace: team-a}]'
	agent_start --standby --metrics-addr 127.0.0.1:9754 --policy /var/lib/gone --fallback-policy "$POLICY"
	expect_served team-a/app
}

@test "pods that ran under a fallback that only observes are reported by the next agent" {
	guard_reset
	policy_write 'mode: observe'
	agent_start --standby --metrics-addr 127.0.0.1:9754 --policy /var/lib/gone --fallback-policy "$POLICY"
	pod_add tenant/early
	job_stop agent
	agent_start
	agent_status_is 'any(.findings[]; .check == "ran-unguarded" and .name == "early")' true
	pod_remove tenant/early
}
