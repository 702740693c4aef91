#!/usr/bin/env bats
# --baseline and --write-baseline.
load audit

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	pod a/web 'hostNetwork: true' 'securityContext: {capabilities: {drop: [ALL]}}' >web.yaml
}

waiver() { printf 'version: 1\nwaivers:\n- {%s}\n' "$1" >baseline.yaml; }

@test "known findings pass wherever they move, and new ones fail" {
	pod 'a/"1e3 \U0001F600\x85"' 'hostNetwork: true' >odd.yaml
	audit_exits 0 -f "$FIXTURES/leaky" -f odd.yaml --write-baseline baseline.yaml
	cat odd.yaml <(tail -n +1 "$FIXTURES"/leaky/*.yaml | sed 's/^==>.*/---/') >moved.yaml
	audit_exits 0 -f moved.yaml --baseline baseline.yaml --fail-on info
	same "$(jq '.accepted | length' "$REPORT")" 14
	audit_exits 1 -f moved.yaml -f web.yaml --baseline baseline.yaml
	same "$(findings)" 'host-network high Pod a/web'
}

@test "a known finding that grows worse is new" {
	audit_exits 0 -f web.yaml --write-baseline baseline.yaml
	pod a/web 'hostNetwork: true' | audit_exits 1 -f - --baseline baseline.yaml
}

@test "a second fault in one object is new" {
	roles() { object v1 ConfigMap kube-system/aws-auth "data: {mapRoles: '[$1]'}"; }
	roles '{rolearn: a}' | audit_exits 0 -f - --write-baseline baseline.yaml
	roles '{rolearn: a}, {rolearn: b}' | audit_exits 1 -f - --baseline baseline.yaml --fail-on medium
	[[ $(field aws-auth .message) == 'The entry for b '* ]]
}

@test "an earlier JSON report serves as a baseline" {
	audit_exits 1 -f "$FIXTURES/leaky"
	cp "$REPORT" earlier.json
	audit_exits 0 -f "$FIXTURES/leaky" --baseline earlier.json --fail-on info
}

@test "a waiver holds for what it names" {
	waiver 'check: host-network, namespace: a, name: "w*", reason: moving to a Service, expires: 2999-01-01'
	audit_exits 0 -f web.yaml --baseline baseline.yaml
	same "$(jq -r '.accepted[] | "\(.reason) \(.expires)"' "$REPORT")" 'moving to a Service 2999-01-01'
	pod b/web 'hostNetwork: true' | audit_exits 1 -f - --baseline baseline.yaml
}

@test "an expired waiver fails, and rewriting the baseline does not revive it" {
	waiver 'check: host-network, name: web, reason: moving, expires: 2020-01-01'
	audit_exits 1 -f web.yaml --write-baseline baseline.yaml
	audit_exits 1 -f web.yaml --baseline baseline.yaml
	same "$(<"$REPORT.err")" 'podfence: the waiver of host-network for */web expired on 2020-01-01'
}

@test "a bad baseline is refused with its line" {
	refused() {
		audit_exits 2 -f web.yaml --baseline baseline.yaml
		grep -F "podfence: baseline.yaml$1" "$REPORT.err"
	}
	refused ': No such file'
	waiver 'check: host-network, name: web, expires: 2999-01-01'
	refused ':3: a waiver needs a reason'
	waiver 'check: host-network, name: web, reason: x, expires: never'
	refused ':3: a waiver needs its last day'
	waiver 'check: host-network, name: web, reason: x, expires: 2999-02-31'
	refused ':3: a waiver needs its last day'
	waiver 'check: hostNetwork, name: web, reason: x, expires: 2999-01-01'
	refused ':3: a waiver must name a check'
	waiver 'check: host-network, names: web, reason: x, expires: 2999-01-01'
	refused ':3: unknown key "names"'
	echo 'version: 2' >baseline.yaml
	refused ':1: version 2 needs a newer podfence'
}

@test "nothing is written from broken input, or over a file that is no baseline" {
	audit_exits 2 -f web.yaml -f absent.yaml --write-baseline baseline.yaml
	[[ ! -e baseline.yaml ]]
	cp web.yaml copy.yaml
	audit_exits 2 -f web.yaml --write-baseline copy.yaml
	cmp web.yaml copy.yaml
}
