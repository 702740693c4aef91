# shellcheck shell=bash
# The agent as a plain process on a bare node: `load ../lab/lab`, then `load guard`.
#
# Pods are masqueraded, so the mock tells senders by port: tenants call 80, exempt pods 81 and the node 82.
POLICY=/var/lib/policy.yaml
# shellcheck disable=SC2034
PINS=/sys/fs/bpf/podfence
# The build that ships, for tests in which the sanitizers' time or memory would mislead.
RELEASE=$LAB_PROJECT/build/podfence
# The same program with the next pin layout.
# shellcheck disable=SC2034
NEXT_RELEASE=$LAB_PROJECT/build/next-layout/podfence
# An emulated guest sends this many times more slowly, and its long loops are this many times shorter.
: "${SLOWDOWN:=1}"
# What the chart gives the container, and no more.
CHART_RIGHTS=(setpriv --bounding-set '-all,+bpf,+net_admin,+perfmon' --no-new-privs)

guard_up() {
	lab_up bare
	guard_add_pods
}

guard_add_pods() {
	pod_add tenant/web
	pod_add tenant/host --host-network
	pod_add kube-system/cloud-driver
}

# agent_launch JOB [OPTION...]. AGENT is the program, and AGENT_WRAPPER a command to run it under.
agent_launch() {
	# shellcheck disable=SC2086
	job_start "$1" env -u KUBECONFIG ${AGENT_WRAPPER:-} "${CHART_RIGHTS[@]}" "${AGENT:-$PODFENCE}" agent "${@:2}"
}

agent_start() { agent_launch agent "$@" && wait_for agent_get /readyz; }
agent_get() { on_node curl -fsS --max-time 30 "http://127.0.0.1:9754$1"; }
agent_status() { on_node "$RELEASE" status -o json | jq -r "$@"; }
agent_status_is() { expect "$(agent_status "$1")" = "$2"; }
verdict_is() { agent_status_is ".pods[] | select(.running and .name == \"${1#*/}\") | .verdict" "$2"; }
agent_logged() { job_log agent | grep -F -- "$1"; }

# metric SERIES: its value, and nothing if there is no such series.
metric() { agent_get /metrics | awk -v series="$1" '$1 == series {print $2}'; }
metric_is() { expect "$(metric "$1")" = "$2"; }
denied() { metric "podfence_denied_total{namespace=\"${1%/*}\",pod=\"${1#*/}\",layer=\"$2\"}"; }

# policy_write LINE...: replaces the file in one step, as the kubelet does.
policy_write() {
	printf '%s\n' "$@" | on_node sh -c "cat >$POLICY.new && mv $POLICY.new $POLICY"
}

# policy_apply LINE...: returns once the agent has taken a policy that differs from the last.
policy_apply() {
	local before
	before=$(agent_status .policy.hash)
	policy_write "$@"
	wait_for agent_status_is ".policy.hash != \"$before\"" true
}

jobs_stop() {
	local job
	for job in "$@"; do
		if job_running "$job"; then job_stop "$job"; fi
	done
}

# Leaves the node as the next test expects it: no agent, no traffic and no guard.
guard_reset() {
	jobs_stop tenant-udp tenant-tcp tenant-host exempt agent successor
	job_log agent 2>/dev/null | tail -n 30
	on_node "$RELEASE" uninstall >/dev/null
	on_node rm -f "$POLICY" /var/log/agent.log /var/log/successor.log
	mock_reset
	lab_check
}

# expect_blocked POD [ADDRESS]: nothing of the pod's arrives, while the node's own packet does.
expect_blocked() {
	local address=${2:-$MOCK4} kind
	mock_reset
	for kind in tcp udp raw; do
		in_pod "$1" lab-send "$kind" "$address" 80 >/dev/null || true
	done
	on_node lab-client get "$address" 82 >/dev/null
	expect "$(mock_count "$address" 80)" -eq 0
}

# expect_served POD [ADDRESS [PORT]]: on the first try, with nothing sent twice.
expect_served() {
	expect "$(in_pod "$1" lab-client get "${2:-$MOCK4}" "${3:-81}" | tail -n 1)" = 'calls=1 failures=0 retransmits=0'
}

# Keeps tenants sending, and an exempt pod calling, until traffic_check.
traffic_start() {
	mock_reset
	on_node rm -f /var/log/exempt.log
	job_start tenant-udp lab-pod exec tenant/web lab-send udp "$MOCK4" 80 600000 "$SLOWDOWN"
	job_start tenant-tcp lab-pod exec tenant/web lab-send tcp "$MOCK4" 80 100000 $((5 * SLOWDOWN))
	job_start tenant-host lab-pod exec tenant/host lab-send udp "$MOCK4" 80 300000 $((2 * SLOWDOWN))
	job_start exempt lab-pod exec kube-system/cloud-driver lab-client loop "$MOCK4" 81 100000 600 $((5 * SLOWDOWN))
	wait_for grep -q calling "$LAB_STATE/log/exempt.log"
}

# traffic_stop: no exempt call failed, and no tenant's TCP arrived.
traffic_stop() {
	local job
	for job in tenant-udp tenant-tcp tenant-host exempt; do
		job_running "$job"
		job_stop "$job"
	done
	job_log exempt | tail -n 1 | tee /dev/stderr | grep -E '^calls=[1-9][0-9]* failures=0 '
	expect "$(mock_count "$MOCK4" 81)" -gt 0
	expect "$(mock_count "$MOCK4" 80 tcp)" -eq 0
}

traffic_check() {
	traffic_stop
	expect "$(mock_count "$MOCK4" 80)" -eq 0
}

# shellcheck disable=SC2016
resident_kib() { on_node awk '$1 == "VmRSS:" {print $2}' "/proc/$(job_pid "${1:-agent}")/status"; }
