#!/usr/bin/env bats
# What is blocked, what is left alone, and how it is counted.
load ../lab/lab
load guard

setup_file() { guard_up; }
teardown() { guard_reset; }

KINDS4=(tcp fastopen mapped udp udp-connected udp-mapped raw packet packet-noqdisc)
KINDS6=(tcp fastopen udp udp-connected raw packet packet-noqdisc)

# send_each POD ADDRESS KIND...: prints the kinds that arrive.
send_each() {
	# shellcheck disable=SC2016
	on_node bash -c 'for kind in "${@:3}"; do
		lab-cloud reset
		lab-pod exec "$1" lab-send "$kind" "$2" 80 >/dev/null
		[[ $(lab-cloud frames "$2") == 0 ]] || echo "$kind"
	done' - "$@" | xargs
}

@test "every kind of socket reaches the mock before the guard, and none after" {
	expect "$(send_each tenant/web "$MOCK4" "${KINDS4[@]}")" = "${KINDS4[*]}"
	expect "$(send_each tenant/web "$MOCK6" "${KINDS6[@]}")" = "${KINDS6[*]}"
	agent_start
	expect "$(send_each tenant/web "$MOCK4" "${KINDS4[@]}")" = ''
	expect "$(send_each tenant/web "$MOCK6" "${KINDS6[@]}")" = ''
}

# Its last kind sends past tc, which no node filter can stop: the cross-checks report such a pod.
@test "a hostNetwork tenant is held too" {
	local kinds4=("${KINDS4[@]::8}") kinds6=("${KINDS6[@]::6}")
	expect "$(send_each tenant/host "$MOCK4" "${kinds4[@]}")" = "${kinds4[*]}"
	expect "$(send_each tenant/host "$MOCK6" "${kinds6[@]}")" = "${kinds6[*]}"
	agent_start
	expect "$(send_each tenant/host "$MOCK4" "${kinds4[@]}")" = ''
	expect "$(send_each tenant/host "$MOCK6" "${kinds6[@]}")" = ''
}

# Some machines have it turned off, so the quick guest tries it too.
# bats test_tags=quick
@test "so is multipath TCP" {
	[[ $(in_pod tenant/web sysctl -n net.mptcp.enabled) == 1 ]] || skip 'MPTCP is off in this kernel'
	arrivals() { for pod in tenant/web tenant/host; do send_each "$pod" "$MOCK4" mptcp && send_each "$pod" "$MOCK6" mptcp; done; }
	expect "$(arrivals | grep -c mptcp)" -eq 4
	agent_start
	expect "$(arrivals | grep -c mptcp)" -eq 0
}

# bats test_tags=quick
@test "tenants are blocked while the node and kube-system are served, in both families" {
	pod_add kube-system/node-agent --host-network
	agent_start
	for address in "$MOCK4" "$MOCK6"; do
		expect_blocked tenant/web "$address"
		expect_blocked tenant/host "$address"
		expect_served kube-system/cloud-driver "$address"
		expect_served kube-system/node-agent "$address"
	done
	metric_is podfence_stray_packets_total 0
	pod_remove kube-system/node-agent
}

@test "DNS, NTP and all other addresses are untouched" {
	mock_add 169.254.169.253
	agent_start
	for address in "$MOCK4" "$MOCK6"; do
		expect_served tenant/web "$address" 53
		in_pod tenant/web lab-send udp-connected "$address" 53
		in_pod tenant/host lab-send udp "$address" 123
		expect "$(mock_count "$address" 53 udp)" -eq 1
		expect "$(mock_count "$address" 123 udp)" -eq 1
	done
	for address in "$ROUTER4" "$ROUTER6" 169.254.169.253; do
		expect_served tenant/web "$address" 80
		expect_served tenant/host "$address" 80
	done
	agent_status_is '[.pods[], .unattributed | .denied[]] | add' 0
}

@test "a connect fails at once, and each counts exactly one" {
	agent_start
	run in_pod tenant/web lab-send tcp "$MOCK4" 80 40
	[[ $output == EHOSTUNREACH || $output == EPERM ]]
	run in_pod tenant/web lab-send mapped "$MOCK4" 80 2
	in_pod tenant/host lab-send udp "$MOCK6" 80 7
	in_pod tenant/web lab-send udp "$MOCK4" 80 5
	expect "$(denied tenant/web refuse)" -eq 42
	expect "$(denied tenant/host fence)" -eq 7
	# With no API server, nothing says whose veth it was.
	expect "$(denied / fence)" -eq 5
	agent_get /metrics | promtool check metrics
	metric_is podfence_enforcing 1
	metric_is 'podfence_pods{verdict="guarded"}' 2
	metric_is 'podfence_pods{verdict="exempt"}' 1
	metric_is podfence_cross_checks_enabled 0
	agent_logged 'cross-checks are off'
}

@test "a denial is logged once with its pod and process, whose name stays text" {
	local name=$'a" b=\e[2J\n\xff'
	agent_start
	on_node cp "$LAB_TOOLS/lab-send" "/var/lib/$name"
	run in_pod tenant/web "/var/lib/$name" tcp "$MOCK4" 80 100
	wait_for agent_logged 'msg=denied'
	expect "$(agent_logged 'msg=denied' | cut -d' ' -f2-)" = \
		'level=warn msg=denied namespace=tenant pod=web process="a\" b=\x1b[2J\x0a\xff" destination=169.254.169.254:80 layer=refuse'
	metric_is podfence_log_suppressed_total 99
	agent_status_is '.pods[] | select(.name == "web") | .process' 'a" b=\x1b[2J\x0a\xff'
	run on_node "$PODFENCE" status
	[[ $output == *'a" b=\x1b[2J'* && $output != *$'\e'* ]]
}

@test "status shows the guard with an agent and without one, and notices a fence that has gone" {
	run -2 on_node "$PODFENCE" status
	[[ $output == *'this node is not guarded'* ]]
	agent_start
	run in_pod tenant/web lab-send tcp "$MOCK4" 80 3
	run -0 on_node "$PODFENCE" status
	[[ $output =~ Guard:\ +enforcing && $output =~ Fence\ on:\ +eth0 && $output =~ tenant\ +web\ +guarded\ +3\  ]]
	[[ $output =~ kube-system\ +cloud-driver\ +exempt ]]
	job_stop agent
	run -0 on_node "$PODFENCE" status -o json
	expect "$(jq -c '[.enforcing, .agentRunning, (.pods[] | select(.name == "web") | .denied.refuse)]' <<<"$output")" = '[true,false,3]'
	on_node sh -c "rm -f $PINS/v1/links/fence-*; tc qdisc delete dev eth0 clsact || true"
	run -1 on_node "$PODFENCE" status
	[[ $output == *'the fence is not first on eth0'* ]]
}

@test "probe tells blocked from reachable from absent, without rights or a request" {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups /run/probe probe)
	on_node install -m 755 "$RELEASE" /run/probe
	run -1 in_pod tenant/web "${nobody[@]}" --cloud aws
	[[ $output =~ 169.254.169.254:80\ +reachable ]]
	# SYN, ACK, FIN and the last ACK, and none with data.
	expect "$(mock_count "$MOCK4" 80)" -le 4
	run -2 in_pod tenant/web "$PODFENCE" probe -d 10.0.0.99 --timeout 200ms
	run -2 in_pod tenant/web "$PODFENCE" probe -d "$ROUTER4:1"
	agent_start
	run -0 in_pod tenant/web "${nobody[@]}"
	run -0 in_pod tenant/host "$PODFENCE" probe -o json
	expect "$(jq -r '[.result, .destinations[].result] | unique | join(" ")' <<<"$output")" = blocked
	run -1 in_pod kube-system/cloud-driver "$PODFENCE" probe --cloud aws
}

@test "pods that ran before the guard are reported, finished ones too, and later ones are not" {
	pod_add tenant/job
	pod_remove tenant/job --keep-logs
	agent_start
	pod_add tenant/later
	job_stop agent
	agent_start
	agent_status_is '[.findings[] | select(.check == "ran-unguarded") | .name] | join(" ")' 'host job web'
	expect "$(metric 'podfence_unguarded_seconds{namespace="tenant",pod="web"}')" -ge 1
	pod_remove tenant/later
}
