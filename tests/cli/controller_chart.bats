#!/usr/bin/env bats
# The controller's part of the chart, as Helm renders it.
bats_require_minimum_version 1.5.0
load ../lab/common.sh

NO_FEATURES=controller.findings.enabled=false,newNodes.hold=false,newNodes.removeStartupTaint=false

setup() {
	PATH=$LAB_K8S:$PATH
	cd "$LAB_PROJECT" || return
}

objects() {
	helm template podfence deploy/chart --namespace kube-system --no-hooks "$@" |
		yq -s 'map(select(.metadata.labels["app.kubernetes.io/component"] == "controller"))'
}

# One line for each right: VERB RESOURCE [NAME].
rights() {
	objects "$@" | jq -r '.[].rules[]? | "\(.verbs[]) \(.resources[]) \((.resourceNames // [""])[])"' | sort -u
}

@test "with no feature on, the controller may touch its own Secret and Lease alone" {
	[ "$(rights --set $NO_FEATURES | cut -d' ' -f2- | sort -u)" = $'leases podfence-controller\nsecrets podfence-controller' ]
}

@test "findings need no right to write, and none to a Secret" {
	run -0 comm -13 <(rights --set $NO_FEATURES) <(rights --set $NO_FEATURES,controller.findings.enabled=true)
	[[ $output == *'watch pods'* && $output != *' secrets '* ]]
	run -1 grep -Ev '^(list|watch) ' <<<"$output"
}

@test "nodes may be patched only for the startup taint" {
	rights | grep '^patch nodes'
	rights --set newNodes.removeStartupTaint=false >"$BATS_TEST_TMPDIR/rights"
	run -1 grep '^patch nodes' "$BATS_TEST_TMPDIR/rights"
}

@test "the hold's webhook is there in enforce mode only, and fails open" {
	objects | jq -e '[.[].webhooks[]?.failurePolicy] == ["Ignore"]'
	objects --set mode=observe | jq -e '[.[].webhooks[]?] == []'
	objects --set controller.enabled=false | jq -e '. == []'
}

@test "each webhook of quotas has a twin that differs only in failing open" {
	objects --kube-version 1.34.0 --set 'quotas.enabled=true,quotas.requireParentOf={tenants}' | jq -e '
		.[] | select(.metadata.name == "podfence-quotas").webhooks // empty | group_by(.failurePolicy) |
		(.[0] | length) == 5 and (.[0] | map(.failurePolicy = "Ignore" | .name |= sub("[.]"; ".voucher."))) == .[1]'
}

@test "on the host's network, an upgrade needs no spare node" {
	objects --set controller.hostNetwork=true | jq -e '[.[].spec.strategy.rollingUpdate.maxSurge // empty] == [0]'
}

@test "the controller's alerts pass their tests" {
	promtool test rules tests/cli/controller_alerts.yaml
}
