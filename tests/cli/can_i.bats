#!/usr/bin/env bats
# can-i and who-can on files. tests/api/rbac.bats compares the answers with an API server's.
# shellcheck disable=SC2154
load rbac

setup() { cd "$SAMPLES" || return; }
can_i() { "$PODFENCE" can-i "$@"; }

@test "a yes names the binding, role and rule, with their lines" {
	run -0 can_i get pods/web --subresource log -n team-a --as system:serviceaccount:team-a:ci -f team.yaml
	same "$output" yes \
		'  subject  ServiceAccount team-a/ci' \
		'  binding  RoleBinding team-a/ci (team.yaml:20)' \
		'  role     Role team-a/web-logs (team.yaml:13)' \
		'  rule 2   get on pods/log named web'
}

@test "a no says what was asked, and -q says nothing" {
	run -1 can_i delete deploy/web -n shop --as alice -f team.yaml
	same "$output" no '  no rule  allows delete deployments.apps named web in namespace shop' \
		'  user     alice' '  groups   system:authenticated'
	run -1 can_i delete deploy/web -n shop --as alice -f team.yaml -q
	same "$output" ''
}

@test "JSON traces an aggregated rule to the role that it is written in" {
	run -0 can_i create es -n team-a --as alice -f team.yaml -f external-secrets.yaml -o json
	same "$(jq -c '.allowed, .request.group, (.grants[] | [.binding.line, .role.name, .rule.writtenIn.name])' <<<"$output")" \
		true '"external-secrets.io"' '[7,"admin","external-secrets-edit"]'
}

@test "a role that is defined elsewhere makes a no unknown, and leaves a yes alone" {
	run -2 can_i get pods -n shop --as dana -f .
	[[ $output == unknown*'RoleBinding shop/support (ways-out.yaml:43)'*helpdesk* ]]
	run -2 can_i get pods -n shop --as dana -f . -o json
	jq -e '.allowed == null and .unexamined[0].name == "support"' <<<"$output"
	run -1 can_i get pods -n blog --as dana -f .
	run -0 can_i get configmaps -n shop --as dana --as-group shop-owners -f .
}

@test "a request for a Namespace is in that namespace, and one for a node in none" {
	run -0 can_i patch ns/shop --as-group shop-owners -f .
	run -1 can_i patch ns/blog -n shop --as-group shop-owners -f .
	grant ann default "$(rule get '' nodes)" >"$BATS_TEST_TMPDIR/nodes.yaml"
	run -1 can_i get nodes --as ann -f "$BATS_TEST_TMPDIR/nodes.yaml"
}

@test "-n is the namespace of a binding that names none" {
	binding RoleBinding viewers view 'kind: ServiceAccount, name: web' >"$BATS_TEST_TMPDIR/view.yaml"
	run -0 can_i list po -n shop --as system:serviceaccount:shop:web -f - <"$BATS_TEST_TMPDIR/view.yaml"
	run -1 can_i list secrets -n shop --as system:serviceaccount:shop:web -f - <"$BATS_TEST_TMPDIR/view.yaml"
}

@test "a resource that no file defines takes its group from the rules, with a warning" {
	grant ann shop "$(rule get example.com gadgets)" >"$BATS_TEST_TMPDIR/gadgets.yaml"
	run -0 --separate-stderr can_i get gadgets -n shop --as ann -f "$BATS_TEST_TMPDIR/gadgets.yaml"
	[[ $stderr == *'"gadgets"'*'"example.com"'* ]]
	run -0 --separate-stderr can_i create pods/exec -n team-a --as alice -f team.yaml
	[[ $stderr == *'--subresource exec'* ]]
}

@test "--list gives each rule with its binding" {
	run -0 can_i --list -n team-a --as system:serviceaccount:team-a:ci -f team.yaml
	[[ $output =~ RoleBinding\ team-a/settings\ +Role\ team-a/settings\ +list\ on\ configmaps ]]
	[[ $output == *'get on /healthz'* && $output != *widgets* ]]
}

@test "who-can lists subjects in order, in one namespace or in any" {
	subjects() { "$PODFENCE" who-can "$@" -f . -o json | jq -r '.grants[] | "\(.subject.name) \(.binding.namespace)"'; }
	same "$(subjects create externalsecrets -A)" 'system:masters ' 'deployer kube-system' 'ci build' 'alice team-a'
	same "$(subjects create externalsecrets -n build)" 'system:masters ' 'ci build'
	same "$(subjects get /logs/x)" 'ops ' 'system:masters '
	run -0 "$PODFENCE" who-can get secrets -n shop -f .
	[[ $output == SUBJECT*'Not examined:'*helpdesk* ]]
}

@test "what the API server would refuse is named with its line, and the rest still answers" {
	{
		cluster_role a '{verbs: get, apiGroups: [""], resources: [pods]}'
		cluster_role b '{verbs: [get], resources: [pods]}'
		cluster_role c '' "$RBAC/aggregate-to-edit: true"
		object "$RBAC/v1" ClusterRole d 'aggregationRule: {clusterRoleSelectors: [{matchExpressions: [{key: a, operator: Is}]}]}'
		binding RoleBinding e view 'kind: user, name: ann'
		binding RoleBinding f view "kind: User, name: $(printf 'x%.0s' {1..1001})"
	} >"$BATS_TEST_TMPDIR/bad.yaml"
	run -2 --separate-stderr can_i get pods -n team-a --as alice -f team.yaml -f "$BATS_TEST_TMPDIR/bad.yaml"
	same "${lines[0]}" yes
	for fault in '2:*verbs must be a list' '4:*no apiGroups' '6:*put quotes around it' '8:*an operator is not' \
		'10:*not "user"' '12:*longer than 1000 bytes'; do
		grep "bad.yaml:${fault/\*/.*}" <<<"$stderr"
	done
}

@test "names cannot drive the terminal" {
	binding RoleBinding shop/a view 'kind: User, name: "eve\e[2J\nyes"' >"$BATS_TEST_TMPDIR/eve.yaml"
	run -0 "$PODFENCE" who-can get pods -n shop -f "$BATS_TEST_TMPDIR/eve.yaml"
	[[ $output == *'User eve\x1b[2J\x0ayes'* ]]
}

@test "wrong arguments are refused" {
	run -2 can_i get pods -f team.yaml
	[[ $output == *--as* ]]
	run -2 can_i get --as ann -f team.yaml
	run -2 can_i get pods --list --as ann -f team.yaml
	run -2 can_i get /logs --subresource x --as ann -f team.yaml
}
