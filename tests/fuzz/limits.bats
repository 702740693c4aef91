#!/usr/bin/env bats
# Each limit on input, from both sides, under a cap on memory and on CPU time. The caps are several times what
# linear work takes: they measure nothing, and catch work that grows faster than its input.
load ../cli/audit

setup() {
	# The sanitizers reserve terabytes.
	BUILT=$(dirname "$PODFENCE") BUILT=${BUILT%/asan} MIB=150 CPU_SECONDS=3
	cd "$BATS_TEST_TMPDIR" || return
	pod kube-system/web >pod.yaml
}

# repeat COUNT TEXT: with % for the number of each.
repeat() { awk -v count="$1" -v text="${2//$'\n'/\\n}" 'BEGIN { n = split(text, part, "%")
	for (i = 1; i <= count; i++) for (j = 1; j <= n; j++) printf "%s%s", part[j], j < n ? i : "" }'; }
bytes() { head -c "$1" /dev/zero | tr '\0' "$2"; }

# ends STATUS TEXT PROGRAM ARGUMENT...: with that text in its output.
ends() {
	local status=0
	prlimit --cpu="$CPU_SECONDS" --as=$((MIB << 20)) "$BUILT/$3" "${@:4}" &>output || status=$?
	[[ $status == "$1" && $(head -c 100000 output) == *"$2"* ]] || {
		echo "${*:3} exits $status: $(head -c 1000 output)"
		return 1
	}
}
takes() { ends 0 '' podfence audit -f pod.yaml "$@"; }
refuses() { ends 2 "$1" podfence audit -f pod.yaml "${@:2}"; }

@test "a file's size" {
	truncate -s $((2 ** 30 + 1)) in.yaml
	refuses 'limit of 1073741824 bytes' -f in.yaml
}

@test "values in a document, in YAML and JSON" {
	MIB=400 CPU_SECONDS=6
	echo "a: [$(repeat 999990 '{},')]" | takes -f -
	echo "a: [$(repeat 1000000 '{},')]" | refuses 'limit of 1000000 values' -f -
	echo "{\"a\": [$(repeat 950000 '{},'){}]}" | takes -f -
	echo "{$(repeat 5 "\"%\": [$(repeat 40000 '{},'){}], " | sed 's/{},/&&&&&&&&&&&&&&&&/g')\"z\": 0}" |
		refuses 'limit of 1000000 values' -f -
}

@test "a list's items are not all held at once" {
	repeat 30 "- {metadata: {}, a: [$(repeat 30000 '{},')]}\n" | sed '1i items:' | takes -f -
	MIB=400
	repeat 80 "- &a% [$(repeat 30000 '{},')]\n" | sed '1i items:' | refuses 'limit of 1000000 values' -f -
}

@test "aliases" {
	echo "[&a [$(repeat 999 'x,')], $(repeat 100 '*a,')]" | takes -f -
	echo "[&a [$(repeat 999 'x,')], $(repeat 101 '*a,')]" | refuses 'limit of 100000 values' -f -
	echo "[&a [$(repeat 199 'x,')], $(repeat 200 '*a,')]" | takes -f -
	echo "[&a [$(repeat 199 'x,')], $(repeat 210 '*a,')]" | refuses 'limit of 100 times' -f -
}

@test "merge keys" {
	echo "$(repeat 190 '{<<: '){$(repeat 50000 'k%: 1,')}$(repeat 190 '}')" | refuses 'limit of 1000000 values' -f -
}

@test "nesting" {
	echo "$(repeat 200 '[')x$(repeat 200 ']')" | takes -f -
	echo "$(repeat 201 '[')x$(repeat 201 ']')" | refuses 'limit of 200' -f -
	echo "{\"a\": $(repeat 2048 '[')$(repeat 2048 ']')}" | takes -f -
	echo "{\"a\": $(repeat 2049 '[')$(repeat 2049 ']')}" | refuses 'nested deeper' -f -
	mkdir -p "$(repeat 64 d/)" && takes -f d
	mkdir -p "$(repeat 65 d/)" && refuses 'limit of 64 folders' -f d
}

@test "a chain of kustomizations" {
	for i in {1..66}; do mkdir "k$i" && echo "resources: [../k$((i + 1))]" >"k$i/kustomization.yaml"; done
	echo 'resources: []' >k66/kustomization.yaml
	refuses 'limit of 64' -f .
	rm -r k1 && takes -f .
}

@test "YAML's tags" {
	directives() { repeat "$1" '@TAG !a%! x\n' | tr @ % && echo '--- a'; }
	directives 100 | takes -f -
	directives 101 | refuses 'limit of 100 %TAG' -f -
	directives 100000 | refuses 'limit of 100 %TAG' -f -
	echo "!$(bytes 255 x) a" | takes -f -
	printf '%%TAG ! %s\n--- [%s]' "$(bytes 1000000 x)" "$(repeat 200000 '!a b,')" | refuses 'limit of 256 bytes' -f -
}

@test "a policy, in a file or a ConfigMap" {
	CPU_SECONDS=1
	echo "observe: [$(repeat 65530 a,)]" >policy.yaml && takes --policy policy.yaml
	echo "observe: [$(repeat 65531 a,)]" >policy.yaml && refuses 'limit of 131072 bytes' --policy policy.yaml
	policy_map kube-system "$(<policy.yaml)" | refuses 'limit of 131072 bytes' -f -
	echo "destinations: [$(repeat 17 192.0.2.%,)]" >policy.yaml && refuses 'limit of 16' --policy policy.yaml
	echo "destinations: [{address: 192.0.2.1, ports: [$(repeat 9 %,)]}]" >policy.yaml
	refuses 'limit of 8 ports' --policy policy.yaml
}

@test "a baseline" {
	MIB=300
	{ printf 'version: 1\nfindings:\n' && repeat 90000 '- {check: a, kind: b, namespace: c, name: n%, severity: low}\n'; } >in.yaml
	takes --baseline in.yaml
	repeat 1000 '- {check: a, kind: b, namespace: c, name: n%, severity: low}\n' >>in.yaml
	refuses 'limit of 1000000 values' --baseline in.yaml
	truncate -s $((2 ** 26 + 1)) in.yaml && refuses 'limit of 67108864 bytes' --baseline in.yaml
}

# Each is refused before it names a server that could be called.
@test "a kubeconfig" {
	MIB=200
	echo "{current-context: a, contexts: [{name: a, context: {cluster: c}}],
		clusters: [{name: c, cluster: {server: 'none://a$(bytes 4000000 /)'}}]}" >config
	ends 2 'server must be an https or http URL' podfence audit --kubeconfig config
	bytes $((2 ** 26)) '#' >config && ends 2 'sets no current-context' podfence audit --kubeconfig config
	echo >>config && ends 2 'limit of 67108864 bytes' podfence audit --kubeconfig config
}

@test "the resources that a pod names" {
	tree() {
		object v1 Namespace top && object v1 ResourceQuota top/tenant-quota 'spec: {hard: {cpu: 1}}'
		object v1 Namespace a '' 'podfence/parent: top' && pod a/web "$1" "${2:-}"
	}
	sidecars() { repeat "$1" '{restartPolicy: Always, resources: {requests: {a/%: 1}}},'; }
	tree "initContainers: [$(sidecars 256) $(repeat 50000 '{},')]" | ends 0 top podfence quotas -f -
	tree "initContainers: [$(sidecars 20000) $(repeat 50000 '{},')]" | ends 2 'limit of 256 resources' podfence quotas -f -
	tree '' "resources: {requests: {$(repeat 257 'a/%: 1,')}}" | ends 2 'limit of 256 resources' podfence quotas -f -
}

@test "many pods that each name other resources" {
	MIB=200
	{
		object v1 Namespace top && object v1 Namespace a '' 'podfence/parent: top'
		repeat 800 "$(pod a/p% '' "resources: {requests: {$(repeat 200 'a/%-@: 1,' | tr @ %)}}")\n"
	} | ends 1 quota-unbounded podfence quotas -f -
}

@test "many subjects of a role that names many objects" {
	crowd() {
		object rbac.authorization.k8s.io/v1 ClusterRole r \
			"rules: [{apiGroups: [''], resources: [serviceaccounts], verbs: [impersonate], resourceNames: [$(repeat "$1" s%,)]}]"
		binding RoleBinding a/b r "$(repeat "$2" 'kind: ServiceAccount, name: s%}, {')kind: User, name: last"
	}
	crowd 1100 99 | ends 0 '' podfence audit --fail-on high -f -
	crowd 1100 100 | ends 1 'limit of 100000 pairs' podfence audit -f -
	crowd 10000 10000 | ends 1 'limit of 100000 pairs' podfence audit -f -
}

@test "many bindings of one subject, and many subjects of a long role" {
	{
		object rbac.authorization.k8s.io/v1 ClusterRole r "rules: [{apiGroups: [''], resources: [secrets], verbs: [create]},
			$(repeat 10000 '{apiGroups: [g], resources: [r%], verbs: [get]},')]"
		repeat 10000 "$(binding RoleBinding a/b% r 'kind: User, name: u}, {kind: User, name: u%')\n"
	} | takes -f -
}

@test "a name in RBAC" {
	binding RoleBinding "a/$(bytes 1000 x)" view 'kind: User, name: u' | takes -f -
	binding RoleBinding "a/$(bytes 1001 x)" view 'kind: User, name: u' | refuses 1000 -f -
}

@test "an admission review" {
	review() {
		printf '{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"CREATE",
			"resource":{"resource":"pods"},"object":{"spec":{"a":%s}},"b":%s}}' "$1" "${2:-0}" >review.json
	}
	MIB=100
	review "[$(repeat 110000 '0,')0]" && ends 0 '' read-wire review review.json
	review "[$(repeat 130000 '0,')0]" && ends 2 'too large' read-wire review review.json
	review 0 "[$(repeat 2700000 '0,')0]" && ends 2 'too large' read-wire review review.json
	review "\"$(bytes 6200000 x)\"" && ends 0 '' read-wire review review.json
	review "\"$(bytes $((2 ** 23)) x)\"" && ends 2 'too large' read-wire review review.json
}

@test "an event of a watch" {
	MIB=200
	echo "{\"a\":\"$(bytes $((2 ** 24 - 8)) x)\"}" >events && ends 0 '' read-wire watch events
	echo "{\"a\":\"$(bytes $((2 ** 24 - 7)) x)\"}" >events && ends 2 'limit of 16777216 bytes' read-wire watch events
	{ printf '{"a":' && bytes 4000000 '[' && bytes 4000000 ']' && echo '}'; } >events
	ends 2 'not a JSON object' read-wire watch events
}
