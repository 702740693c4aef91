#!/usr/bin/env bats
# The audit's four formats.
load rbac

HOSTILE='<img src=x onerror=alert(1)></title><script>alert(2)</script>[a](http://b)&amp;'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$SAMPLES" in
}

# A subject, a binding, a namespace and a file with names that try to be more than text; and a broken file.
add_hostile_files() {
	{
		binding RoleBinding kube-system/"'\"><b id=x>'" edit "kind: User, name: \"${HOSTILE//\//\\x2f}\\e[2J\\u202e$(printf 'W%.0s' {1..200})\""
		object v1 Namespace "'<i id=y>'"
	} >$'in/a b%#\xff<hr>.yaml'
	echo 'kind: [' >in/broken.yaml
}

@test "the table is worst first, tells like findings once, and gives each namespace's strictest level" {
	run -1 "$PODFENCE" audit -f in
	same "$(grep -oE '^[A-Z]+ +[a-z]+-[a-z-]+  [A-Za-z]+ [^ ]+' <<<"$output" | xargs -L1)" \
		'CRITICAL host-network DaemonSet shop/cache' 'CRITICAL rbac-escalation User alice' \
		'HIGH psa-unenforced Namespace blog' 'HIGH rbac-aggregation ClusterRole external-secrets-edit' \
		'HIGH rbac-escalation Group blog-owners' 'LOW psa-unpinned Namespace team-a' 'LOW quota-missing Namespace blog'
	[[ $output == *'Likewise: Group shop-owners in shop (in/ways-out.yaml:20)'* ]]
	grep -E '^shop +4 +critical +none +privileged +DaemonSet/cache$' <<<"$output"
	[[ $output == *'NOT EXAMINED'*'in/ways-out.yaml:43: RoleBinding shop/support'* ]]
	same "${lines[-1]}" '4 critical, 5 high, 5 low. 9 findings at or above high; 1 not examined.'
}

@test "the table stays short for many namespaces, and counts what it leaves out" {
	seq -f '--- {apiVersion: v1, kind: Namespace, metadata: {name: team-%.0f}}' 500 >many.yaml
	run -1 "$PODFENCE" audit -f many.yaml
	((${#lines[@]} < 50))
	[[ $output == *'and 491 more'*'team-1 and 499 more'* ]]
}

@test "JSON has the documented members, whatever the names" {
	add_hostile_files
	audit_exits 2 -f in
	same "$(jq -c 'keys_unsorted, ([.findings[] | keys_unsorted] | unique[]), .summary.complete' "$REPORT")" \
		'["findings","unexamined","accepted","namespaces","passedOver","summary"]' \
		'["check","severity","kind","namespace","name","message","fix","file","line","chain"]' false
	jq -e --arg name "$HOSTILE" 'any(.findings[]; .name | startswith($name))' "$REPORT"
	run -2 "$PODFENCE" audit -f in
	run -1 env LC_ALL=C grep '[^ -~]' <<<"$output"
}

@test "SARIF is valid against its schema" {
	valid() { /usr/bin/python3 -m jsonschema -i "$1" "$BATS_TEST_DIRNAME/sarif/sarif-2.1.0-rtm.5.json"; }
	"$PODFENCE" audit -f in/ways-out.yaml -o json >baseline.json || (($? == 1))
	add_hostile_files
	"$PODFENCE" audit -f in -f "$FIXTURES/leaky" --baseline baseline.json -o sarif >out.sarif || (($? == 2))
	valid out.sarif
	jq '.runs[0].results[0].level = "critical"' out.sarif >wrong.sarif
	run ! valid wrong.sarif

	jq -e '.runs[0] | ([.results[].ruleId] - [.tool.driver.rules[].id] == []) and any(.results[]; .suppressions) and
		(.invocations[0] | .executionSuccessful == false and any(.toolExecutionNotifications[]; .level == "error")) and
		all(.results[].message.text; contains("[a](") | not)' out.sarif
	same "$(jq -c '.runs[0].results[] | select(.message.text | startswith("User alice")) | select(.ruleId == "rbac-escalation") |
		[.locations[0].physicalLocation | .artifactLocation.uri, .region.startLine], (.codeFlows[0].threadFlows[0].locations | length)' out.sarif)" \
		'["in/ways-out.yaml",14]' 3
	grep -F '"in/a%20b%25%23%FF%3Chr%3E.yaml"' out.sarif
}

@test "in Chromium the page draws each chain, fits, follows the colour scheme and keeps names as text" {
	local offline=(unshare --net --map-current-user) flags=()
	command -v chromium || skip "chromium is not installed"
	((EUID)) || offline=(unshare --net) flags=(--no-sandbox)
	"${offline[@]}" true || skip "cannot make a network namespace to keep the browser offline"
	add_hostile_files
	"$PODFENCE" audit -f in -o html >audit.html || (($? == 2))
	cp "$BATS_TEST_DIRNAME/audit_page.html" .
	HOME=$PWD timeout 300 "${offline[@]}" chromium "${flags[@]}" --headless --disable-gpu --no-first-run \
		--disable-background-networking --user-data-dir="$PWD/profile" --allow-file-access-from-files \
		--dump-dom "file://$PWD/audit_page.html" 2>browser.log | sed -n 's/.*<output>\(.*\)<\/output>.*/\1/p' | base64 -d >seen.json
	jq 'map(del(.text))' seen.json
	audit_exits 2 -f in
	jq -e --arg name "$HOSTILE" --slurpfile report "$REPORT" '$report[0] as $audit | length == 2 and
		.[0].background != .[1].background and all(.[];
			.foreign == [] and .overflow == 0 and .brokenLinks == 0 and (.text | contains($name)) and
			.tiles == ($audit.namespaces | length) and .fixes == ($audit.findings | length) and
			.arrows == ([$audit.findings[].chain[]] | length))' seen.json
}
