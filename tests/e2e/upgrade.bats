#!/usr/bin/env bats
# Helm upgrades and rollbacks, with a tenant sending and exempt pods calling and starting throughout. Each test
# goes on from where the last one left the release. Needs `make image upgrade-image`.
load ../lab/lab
load chart

TENANT_PORT=81 EXEMPT_PORT=80 LIMIT_SECONDS=600
NEXT=(--set image.tag=next-layout)

setup_file() {
	chart_up
	image_load "${PODFENCE_IMAGE%/*}/next-layout/podfence.oci.tar"
	namespace_add tenant
	kube_pod_start tenant/sender
	kube_pod_start kube-system/caller
}

# Starts one exempt pod after another, each of which calls once, as its first act.
start_newcomers() {
	kube_pod_manifest kube-system/newcomer '{}' lab-client get "$MOCK4" $EXEMPT_PORT |
		jq '.metadata = {namespace: "kube-system", generateName: "newcomer-", labels: {role: "newcomer"}}' \
			>"$BATS_TEST_TMPDIR/newcomer.json"
	# shellcheck disable=SC2016
	job_start newcomers bash -c 'trap exit TERM; for _ in {1..60}; do kubectl create -f "$1"; sleep 1.5; done' \
		- "$BATS_TEST_TMPDIR/newcomer.json"
}

newcomer_phases() {
	kubectl -n kube-system get pods -l role=newcomer -o 'jsonpath={range .items[*]}{.status.phase}{"\n"}{end}' | sort -u
}

newcomers_have_ended() { ! newcomer_phases | grep -Ev 'Succeeded|Failed'; }

# in_background POD NAME COMMAND...: its output goes to /tmp/NAME in the pod, and ends with "ended".
in_background() {
	# shellcheck disable=SC2016
	in_kube_pod "$1" sh -c '{ timeout "$0" "$@"; echo ended; } >/tmp/'"$2"' 2>&1 </dev/null &' $LIMIT_SECONDS "${@:3}"
}

setup() {
	mock_reset
	denied_before=$(agent_metric podfence_denied_total)
	in_background tenant/sender udp lab-send udp "$MOCK4" $TENANT_PORT 200000 2
	in_background tenant/sender tcp lab-send tcp "$MOCK4" $TENANT_PORT 200000 2
	in_background tenant/sender packet lab-send packet "$MOCK4" $TENANT_PORT 200000 2
	in_background kube-system/caller loop lab-client loop "$MOCK4" $EXEMPT_PORT 100000 $LIMIT_SECONDS 5
	in_background kube-system/caller hold lab-client hold "$MOCK4" $EXEMPT_PORT 10 $LIMIT_SECONDS
	wait_for in_kube_pod kube-system/caller grep holding /tmp/hold
	start_newcomers
}

teardown() {
	job_stop newcomers
	in_kube_pod tenant/sender killall -q lab-send || true
	in_kube_pod kube-system/caller killall -q lab-client || true
	kubectl -n kube-system delete pods -l role=newcomer --wait=false >/dev/null
	lab_check
}

nothing_leaked_or_broke() {
	local name
	job_stop newcomers
	wait_for newcomers_have_ended
	expect "$(newcomer_phases)" = Succeeded

	# The senders must have lasted to the end.
	expect "$(in_kube_pod tenant/sender pidof lab-send | wc -w)" -eq 3
	in_kube_pod kube-system/caller killall lab-client
	for name in loop hold; do
		wait_for in_kube_pod kube-system/caller grep -x ended /tmp/$name
		in_kube_pod kube-system/caller cat /tmp/$name | tee /dev/stderr | grep '^calls=[1-9][0-9]* failures=0 '
	done
	expect "$(mock_count "$MOCK4" $TENANT_PORT)" -eq 0
	expect "$(mock_count "$MOCK4" $EXEMPT_PORT)" -gt 0
	wait_for agent_metric_is -eq 1 podfence_enforcing
}

# replaced_by COMMAND...: the command leads to a new agent.
replaced_by() {
	local before
	before=$(agent_pod)
	"$@"
	agent_wait
	expect "$(agent_pod)" != "$before"
}

newer_state_is_refused() {
	kubectl -n kube-system get pods -l "$AGENT_SELECTOR" -o json |
		jq -e '.items[].status.containerStatuses[]? | (.state, .lastState).terminated.message // empty' |
		grep -e --replace-newer-state
}

@test "an upgrade and its rollback" {
	replaced_by chart_apply --set podAnnotations.release=next
	replaced_by helm rollback podfence --namespace kube-system
	nothing_leaked_or_broke
	agent_metric_is -gt "$denied_before" podfence_denied_total
}

@test "an upgrade to a newer pin layout; the rollback stalls with the guard on, until it is allowed" {
	local newer
	replaced_by chart_apply "${NEXT[@]}"
	newer=$(agent_pod)

	helm rollback podfence --namespace kube-system
	wait_for newer_state_is_refused
	kubectl -n kube-system wait --for condition=Ready "pod/$newer" --timeout 0
	agent_metric_is -eq 1 podfence_enforcing

	chart_install --set replaceNewerState=true
	expect "$(agent_pod)" != "$newer"
	nothing_leaked_or_broke
}
