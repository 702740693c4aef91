#!/usr/bin/env bats
# How `podfence audit` reads files, and what it does with those that it cannot.
load audit

setup() { mkdir "$BATS_TEST_TMPDIR/in" && cd "$BATS_TEST_TMPDIR/in" || return; }

leak() { pod "$1" 'hostNetwork: true'; }
json_leak() { printf '{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "%s"}, "spec": {"hostNetwork": true}}' "$1"; }
places() { field host-network '"\(.namespace)/\(.name) \(.file):\(.line)"'; }
errors() { jq -r '.unexamined[] | select(.error) | "\(.file):\(.line): \(.reason)"' "$REPORT"; }
repeat() { head -c "$1" /dev/zero | tr '\0' "$2"; }

@test "YAML means what it means to kubectl" {
	audit_exits 1 -f "$FIXTURES/spellings.yaml"
	same "$(field host-network .name | sort)" "$(grep -o '\bon-[a-z][a-z-]*' "$FIXTURES/spellings.yaml" | sort)"
}

@test "files, folders and standard input mix, and -n is for objects that name no namespace" {
	mkdir -p apps/web .git
	leak a/one >apps/web/one.yml && leak two >two.txt && leak ignored | tee apps/notes.txt >.git/config.yaml
	leak three | audit_exits 1 -f . -f apps -f two.txt -f - -n b
	same "$(places)" 'a/one apps/web/one.yml:2' 'b/three -:2' 'b/two two.txt:2'
	same "$(jq .summary.objects "$REPORT")" 3
}

@test "CRLF, byte order marks and UTF-16 change nothing" {
	local file=$FIXTURES/leaky/workloads.yaml clean
	audit_exits 1 -f - <"$file"
	clean=$(<"$REPORT")
	sed 's/$/\r/' "$file" | audit_exits 1 -f -
	same "$(<"$REPORT")" "$clean"
	sed 's/^apiVersion/\xef\xbb\xbf&/' "$file" | audit_exits 1 -f -
	same "$(<"$REPORT")" "$clean"
	iconv -t UTF-16 "$file" | audit_exits 1 -f -
	same "$(<"$REPORT")" "$clean"
}

@test "JSON streams and lists give each object its line" {
	printf '%s%s\n\n%s' "$(json_leak a)" "$(json_leak b)" "$(json_leak c)" >stream.json
	printf '{"items": [\n%s,\n%s\n], "note": "\\ud83d\\ude00", "kind": "List"}' "$(json_leak d)" "$(json_leak e)" >list.json
	printf 'apiVersion: v1\nkind: List\nitems:\n- %s\n- %s\n' "$(json_leak f)" "$(json_leak g)" >list.yaml
	audit_exits 1 -f . -n x
	same "$(places)" 'x/a stream.json:1' 'x/b stream.json:1' 'x/c stream.json:3' 'x/d list.json:2' \
		'x/e list.json:3' 'x/f list.yaml:4' 'x/g list.yaml:5'
}

@test "files with no objects are counted, and alone are an error" {
	printf 'kind: DaemonSet\nreplicas: 2\n' >values.yaml && echo '[1, 2]' >data.json && : >empty.yaml
	audit_exits 2 -f .
	same "$(<"$REPORT.err")" 'podfence: no Kubernetes objects in .'
	tenant a >tenant.yaml
	audit_exits 0 -f .
	same "$(jq -r '.passedOver[]' "$REPORT")" data.json empty.yaml values.yaml
}

@test "a broken document is named with its line, and the rest is reported" {
	{ leak a/before && printf -- '---\nkey: value\n  indented: wrongly\n' && leak a/after; } >broken.yaml
	printf '{"kind": "List", "items": [\n%s,\n{"kind": ' "$(json_leak cut)" >cut.json
	printf 'kind: Pod\nmetadata: {name: web}\n' >partial.yaml
	object apps/v1 Deployment a/hollow 'spec: {}' >hollow.yaml
	audit_exits 2 -f . -f absent.yaml
	same "$(field host-network .name)" after before cut
	same "$(errors)" 'absent.yaml:null: No such file or directory' \
		'broken.yaml:5: mapping values are not allowed in this context' 'cut.json:3: unexpected token' \
		'partial.yaml:1: this object has no apiVersion' 'hollow.yaml:2: the Deployment has no pod spec'
	grep -q '^podfence: broken.yaml:5: ' "$REPORT.err"
}

@test "a chart's templates are not examined, and a stray template is an error" {
	mkdir -p chart/templates
	echo '{apiVersion: v2, name: web}' >chart/Chart.yaml
	printf 'kind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n' | tee chart/templates/{a,b}.yaml >stray.yaml
	leak kube-system/plain >chart/templates/plain.yaml
	audit_exits 0 -f chart
	[[ $(unexamined) == 'chart/templates:: a Helm chart'*'"helm template" to see the result' ]]
	audit_exits 2 -f stray.yaml
	[[ $(errors) == 'stray.yaml:3: '*'if this is a template'* ]]
}

@test "kustomizations place their objects, and a patch is judged only by what it sets" {
	mkdir base system team
	leak agent >base/agent.yaml && echo 'resources: [agent.yaml]' >base/kustomization.yaml
	audit_exits 1 -f base
	same "$(places)" 'default/agent base/agent.yaml:2'
	echo '{namespace: kube-system, resources: [../base]}' >system/kustomization.yaml
	audit_exits 0 -f .
	tenant a restricted >team/tenant.yaml && pod web >team/size.yaml && pod db 'hostPID: true' >team/pid.yaml
	object v1 Namespace a '' 'owner: a' >team/owner.yaml
	echo '{namespace: a, resources: [../base, tenant.yaml, https://git.example/base],
		patches: [{path: size.yaml}, {path: owner.yaml}], patchesStrategicMerge: [pid.yaml]}' >team/kustomization.yaml
	audit_exits 1 -f .
	same "$(findings)" 'host-network critical Pod a/agent' 'psa-violation high Pod a/agent' 'psa-violation high Pod a/db'
	[[ $(unexamined) == *'https://git.example/base is not part'*'not applied: patches, patchesStrategicMerge'* ]]
}

@test "any kind with a pod template is examined, and a chart that a controller installs is not" {
	{
		object apps.kruise.io/v1alpha1 CloneSet a/web 'spec: {template: {spec: {hostNetwork: true, containers: []}}}'
		object argoproj.io/v1alpha1 Rollout a/borrowed 'spec: {workloadRef: {name: web}}'
		object helm.toolkit.fluxcd.io/v2 HelmRelease a/db && tenant a
	} | audit_exits 1 -f -
	same "$(findings host-network)" 'host-network high CloneSet a/web'
	[[ $(unexamined) == '-:6: what Helm releases install (1,'* ]]
	object v1 namespace a | audit_exits 2 -f -
}

@test "a manifest cannot hide behind a status" {
	{
		object v1 Pod a/web 'spec: {hostNetwork: true}, status: {phase: Succeeded}'
		object v1 Namespace 'a, deletionTimestamp: "2020-01-01T00:00:00Z"'
	} | audit_exits 1 -f -
	same "$(findings '(host|psa)')" 'host-network high Pod a/web' 'psa-unenforced high Namespace a/a'
}

@test "links neither loop nor repeat, and none is passed in silence" {
	mkdir -p repo/apps outside
	leak a/web >repo/apps/web.yaml
	ln -s .. repo/apps/up && ln -s web.yaml repo/apps/z.yaml && ln -s ../outside repo/out && ln -s self repo/self
	audit_exits 1 -f repo
	same "$(jq .summary.objects "$REPORT")" 1
	[[ $(unexamined) == 'repo/out:: links to a folder outside the input'* ]]
	ln -s loop.yaml repo/loop.yaml && mkfifo repo/pipe.yaml
	audit_exits 2 -f repo
	same "$(errors | cut -d: -f1)" repo/loop.yaml repo/pipe.yaml
}

@test "input past a limit is refused" {
	{ printf 'a: ' && repeat 100000 '['; } >deep.yaml
	{ printf '{"a": ' && repeat 100000 '['; } >deep.json
	{ echo 'a0: &a0 [x, x]' && for i in {1..40}; do echo "a$i: &a$i [*a$((i - 1)), *a$((i - 1))]"; done; } >laughs.yaml
	{ echo "a: &a $(repeat 1000000 x)" && echo 'b: [*a, *a, *a, *a, *a, *a, *a]'; } >text.yaml
	echo "a: $(repeat 1000000 x | sed 's/x/~,/g; s/.*/[&]/')" >wide.yaml
	truncate -s 2G huge.yaml
	mkdir -p "$(repeat 70 d | sed 's|d|d/|g')"
	audit_exits 2 -f .
	same "$(errors | grep -o 'limit of [0-9]*' | cut -c10-)" 64 200 200 1073741824 100 100000 1000000
}

@test "a name from a file reaches the terminal as text" {
	leak 'a/"x\e[2J\ny"' >evil.yaml
	run -1 "$PODFENCE" audit -f evil.yaml
	[[ $output == *'a/x\x1b[2J\x0ay'* && $output != *$'\e'* ]]
}

@test "with neither files nor a cluster, it says how to give one" {
	HOME=$PWD KUBECONFIG='' KUBERNETES_SERVICE_HOST='' audit_exits 2
	grep -q 'name them with -f' "$REPORT.err"
}
