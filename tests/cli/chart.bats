#!/usr/bin/env bats
# The chart as Helm renders it.
# shellcheck disable=SC2016
bats_require_minimum_version 1.5.0
load ../lab/common.sh

setup() {
	PATH=$LAB_K8S:$PATH
	cd "$LAB_PROJECT" || return
}

render() { helm template podfence deploy/chart --namespace kube-system --no-hooks "$@"; }

# object KIND NAME [HELM_OPTION...]
object() {
	render "${@:3}" | yq -e --arg kind "$1" --arg name "$2" 'select(.kind == $kind and .metadata.name == $name)'
}

pod_spec() { object DaemonSet podfence "$@" | jq -e .spec.template.spec; }
policy() { object ConfigMap podfence "$@" | jq -r '.data["policy.yaml"]'; }

@test "the chart passes helm lint, and has the project's version" {
	helm lint --strict deploy/chart
	yq -e --arg version "$(<VERSION)" '.version == $version and .appVersion == $version' deploy/chart/Chart.yaml
}

@test "make chart packs a chart that renders as its source does" {
	make -s chart BUILD="$BATS_TEST_TMPDIR"
	helm template podfence "$BATS_TEST_TMPDIR/podfence-$(<VERSION).tgz" --namespace kube-system --no-hooks >"$BATS_TEST_TMPDIR/packed"
	render | diff -u - "$BATS_TEST_TMPDIR/packed"
}

@test "deploy/podfence.yaml is current: run make manifest" {
	make -s manifest MANIFEST="$BATS_TEST_TMPDIR/fresh.yaml"
	diff -u deploy/podfence.yaml "$BATS_TEST_TMPDIR/fresh.yaml"
}

@test "rendering twice gives the same text" {
	local all=monitoring.podMonitor.enabled=true,monitoring.prometheusRule.enabled=true
	all+=,monitoring.dashboard.enabled=true,verify.schedule=@hourly
	helm template podfence deploy/chart --set $all >"$BATS_TEST_TMPDIR/first"
	helm template podfence deploy/chart --set $all | cmp - "$BATS_TEST_TMPDIR/first"
}

@test "the agent has three capabilities, and can write to the host's bpffs alone" {
	pod_spec | jq -e '
		[.volumes[] | select(.hostPath).name] as $host
		| (.hostPID or .hostIPC | not) and (.containers | length == 1) and (.containers[0]
		| .securityContext == {
			privileged: false, allowPrivilegeEscalation: false, readOnlyRootFilesystem: true,
			capabilities: {drop: ["ALL"], add: ["BPF", "NET_ADMIN", "PERFMON"]}}
		and [.volumeMounts[] | select(.readOnly | not).name | select(IN($host[]))] == ["bpffs"])'
	object ClusterRole podfence | jq -e '[.rules[] | "\(.verbs[]) \(.resources[])"] | sort == [
		"create events", "list namespaces", "list nodes", "list pods", "patch events",
		"watch namespaces", "watch nodes", "watch pods"]'
}

@test "a policy change restarts no pod" {
	local change='mode=observe,observe[0]=team-a,exempt[0].namespace=x,destinations[0]=192.0.2.7'
	[ "$(object DaemonSet podfence)" = "$(object DaemonSet podfence --set "$change")" ]
	[ "$(policy)" != "$(policy --set "$change")" ]
}

@test "the policy file says what the values say, and leaves neverExempt to the agent" {
	policy | yq -e '. == {mode: "enforce", observe: [], exempt: [{namespace: "kube-system"}], destinations: []}'
	cat >"$BATS_TEST_TMPDIR/values.yaml" <<-'END'
		mode: observe
		observe: ["123", "no", team-*]
		exempt: [{namespace: datadog, serviceAccount: agent, reason: "tags: \"host\" # {{ all }}"}]
		neverExempt: []
		destinations: ["192.0.2.7:80,443", "[2001:db8::1]:80", {address: "2001:db8::2", ports: [80]}]
	END
	[ "$(policy -f "$BATS_TEST_TMPDIR/values.yaml" | yq -S .)" = "$(yq -S . "$BATS_TEST_TMPDIR/values.yaml")" ]
}

@test "a mistake in the values is refused by name" {
	local mistake
	for mistake in mode=enforcing exmept=x 'exempt[0].serviceAccount=a' 'exempt[0].namespace=Team' \
		'destinations[0]=10.0.0.0/8' 'destinations[0].address=metadata.internal' metrics.opne=true \
		metrics.port=0 maxSurge=0 cloud=gcp; do
		run ! render --set "$mistake"
		[[ $output == *schema* && $output == *"${mistake%%[.=[]*}"* ]]
	done
}

@test "the metrics' token comes from the cluster, from a given Secret, or is not asked for" {
	object Secret podfence-metrics | jq -e '.data == null and .stringData == null'
	pod_spec --set metrics.existingSecret=mine | jq -e '[.volumes[].secret.secretName // empty] == ["mine"]'
	run ! object Secret podfence-metrics --set metrics.existingSecret=mine
	pod_spec --set metrics.open=true | jq -e 'any(.containers[0].args[]; contains("token")) | not'
}

@test "the boot unit is installed, removed, or left alone" {
	pod_spec | jq -e '.initContainers[0].args | .[0] == "install-unit" and (index("--remove") | not)'
	pod_spec --set bootUnit.enabled=false | jq -e '.initContainers[0].args | index("--remove")'
	pod_spec --set bootUnit.enabled=false,bootUnit.removeWhenDisabled=false |
		jq -e '.initContainers == null and ([.volumes[].hostPath.path] | index("/etc") | not)'
}

@test "the image, the API server's address and the proxy can be overridden" {
	local digest
	digest=sha256:$(printf %064d 7)
	pod_spec --set "image.repository=registry.example/podfence,image.digest=$digest" \
		--set 'imagePullSecrets[0].name=pull,apiServer.host=fd00::1,apiServer.port=6443,metadataProxy=false' |
		jq -e --arg image "registry.example/podfence@$digest" '
			.imagePullSecrets == [{name: "pull"}] and all(.containers[], .initContainers[];
				.image == $image and (.args | index("--metadata-proxy=off")))
			and (.containers[0].env | from_entries
				| .KUBERNETES_SERVICE_HOST == "fd00::1" and .KUBERNETES_SERVICE_PORT == "6443")'
}

@test "the alerts pass their tests" {
	promtool test rules tests/cli/alerts.yaml
}

@test "each alert links to its runbook entry, wherever the runbook is" {
	local alert url count=0
	while read -r alert url; do
		[ "$url" = "https://wiki.example/runbook#${alert,,}" ]
		grep -qx "## $alert" docs/runbook.md
		count=$((count + 1))
	done < <(render --set monitoring.prometheusRule.enabled=true \
		--set monitoring.prometheusRule.runbookUrl=https://wiki.example/runbook |
		yq -r 'select(.kind == "PrometheusRule") | .spec.groups[].rules[] | "\(.alert) \(.annotations.runbook_url)"')
	[ "$count" -eq "$(grep -c '^## Podfence' docs/runbook.md)" ]
}

@test "the dashboard's ConfigMap holds the dashboard" {
	object ConfigMap podfence-dashboard --set monitoring.dashboard.enabled=true |
		jq -e --slurpfile file deploy/chart/files/dashboard.json '(.data["podfence.json"] | fromjson) == $file[0]'
}
