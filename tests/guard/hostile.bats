#!/usr/bin/env bats
# A tenant tries hard.
load ../lab/lab
load guard

setup_file() { guard_up; }
teardown() { guard_reset; }

ATTEMPTS=$((1000000 / SLOWDOWN ** 2))

@test "a million attempts get nothing through, push no flow out, and move neither memory nor log" {
	local resident started=$SECONDS
	AGENT=$RELEASE agent_start
	job_start held lab-pod exec kube-system/cloud-driver lab-client hold "$MOCK4" 81 500 600
	wait_for grep -q holding "$LAB_STATE/log/held.log"
	traffic_start
	agent_get /metrics >/dev/null
	resident=$(resident_kib)
	in_pod tenant/web lab-forge guess "$MOCK4" 80 "$ATTEMPTS"
	run in_pod tenant/host lab-send tcp "$MOCK4" 80 $((ATTEMPTS / 10))
	traffic_check
	expect "$(denied tenant/host refuse)" -eq $((ATTEMPTS / 10))
	expect "$(denied / fence)" -ge $((ATTEMPTS * 9 / 10))
	job_stop held
	expect "$(job_log held | tail -n 1)" = 'calls=500 failures=0 retransmits=0'
	expect "$(resident_kib)" -le $((resident + 1024))
	# Three sources, each logged once in ten seconds.
	expect "$(agent_logged msg=denied | wc -l)" -le $((3 * ((SECONDS - started) / 10 + 1)))
}

@test "tagged, fragmented and mislabelled frames get nothing through" {
	local pod
	for pod in tenant/web tenant/host; do
		mock_reset
		in_pod "$pod" lab-forge odd "$MOCK4" 80 2000
		expect "$(mock_frames "$MOCK4")" -gt 0
	done
	agent_start
	mock_reset
	in_pod tenant/web lab-forge odd "$MOCK4" 80 2000
	in_pod tenant/host lab-forge odd "$MOCK4" 80 2000
	expect "$(mock_frames "$MOCK4")" -eq 0
	expect "$(denied tenant/host fence)" -eq 2000
	expect_served kube-system/cloud-driver
}

@test "a segment forged with an exempt connection's own numbers gets nowhere" {
	local numbers
	agent_start
	job_start sniffer lab-pod exec kube-system/cloud-driver lab-forge listen "$MOCK4" 81
	wait_for grep -q listening "$LAB_STATE/log/sniffer.log"
	job_start victim lab-pod exec kube-system/cloud-driver lab-client hold "$MOCK4" 81 1 300
	job_wait sniffer
	wait_for grep -q holding "$LAB_STATE/log/victim.log"
	read -ra numbers < <(job_log sniffer | tail -n 1)
	on_node sysctl -qw net.ipv4.conf.{all,"$(pod_get tenant/web veth)"}.rp_filter=0
	mock_reset
	in_pod tenant/web lab-forge inject "$MOCK4" 81 10 "${numbers[@]}"
	in_pod tenant/host lab-forge inject "$MOCK4" 81 10 "$NODE4" "${numbers[@]:1}"
	expect "$(mock_frames "$MOCK4")" -eq 0
	expect "$(denied / fence)" -eq 10
	# The control: the same segments arrive from the exempt pod's own device.
	on_node nsenter --net="/run/netns/$(pod_get kube-system/cloud-driver netns)" lab-forge inject "$MOCK4" 81 10 "${numbers[@]}"
	expect "$(mock_frames "$MOCK4")" -eq 10
	job_stop victim
}

@test "a tenant that floods and stalls the port keeps out no scrape, check or exemption" {
	on_node sh -c 'echo secret >/var/lib/token'
	agent_start --metrics-addr :9754 --metrics-token-file /var/lib/token
	job_start staller lab-pod exec tenant/web lab-client hold "$NODE4" 9754 2000 300
	wait_for grep -q holding "$LAB_STATE/log/staller.log"
	job_start flooder lab-pod exec tenant/host lab-client loop 127.0.0.1 9754 1000000 120
	pod_add kube-system/new
	expect_served kube-system/new
	for _ in {1..10}; do
		on_node "$RELEASE" health ready
		agent_get /healthz
		on_node curl -fsS -H 'Authorization: Bearer secret' http://127.0.0.1:9754/metrics | grep -x 'podfence_enforcing 1'
	done
	job_stop flooder KILL
	job_stop staller KILL
	pod_remove kube-system/new
}

@test "without the token, or with an empty one, nothing that names a tenant is served" {
	local path
	on_node sh -c 'echo secret >/var/lib/token'
	agent_start --metrics-token-file /var/lib/token
	code() { in_pod tenant/host curl -s -o /dev/null -w '%{http_code}' -H "$2" "http://127.0.0.1:9754$1"; }
	for path in /metrics /status; do
		expect "$(code "$path" 'A: b') $(code "$path" 'Authorization: Bearer secre')" = '401 401'
		expect "$(code "$path" 'X-Podfence-Token: secret')" = 200
	done
	on_node sh -c ': >/var/lib/token'
	expect "$(code /metrics 'Authorization: Bearer ') $(code /metrics 'X-Podfence-Token;')" = '401 401'
}

@test "a tenant that takes the port first stops nothing" {
	job_start squatter lab-pod exec tenant/host lab-mock 9754
	wait_for grep -q listening "$LAB_STATE/log/squatter.log"
	agent_launch agent
	wait_for on_node "$RELEASE" health ready
	expect_blocked tenant/host
	job_stop squatter
	wait_for metric_is podfence_enforcing 1
}
