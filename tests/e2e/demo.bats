#!/usr/bin/env bats
# The demo, which starts its own lab and checks its own claims.
bats_require_minimum_version 1.5.0
load ../lab/common.sh

setup() {
	export LAB_STATE=$BATS_TEST_TMPDIR/labs/demo
	mkdir "${LAB_STATE%/*}"
}

@test "the demo shows what it promises, and leaves nothing behind" {
	run -0 "$LAB_PROJECT/tests/demo"
	[ "$(grep -oE '^ +(served|refused):' <<<"$output" | xargs)" = 'served: refused: refused: served:' ]
	[[ $output == *'podfence_findings{check="host-network"'* ]]
	[[ $output == *'podfence_denied_total{namespace="tenant",pod="web",layer="refuse"} 1'* ]]
	rmdir "${LAB_STATE%/*}"
}

@test "Ctrl-C ends the demo's node too" {
	local demo cgroup status=0
	# As a terminal does it: to the whole process group, which does not ignore the signal.
	setsid env --default-signal "$LAB_PROJECT/tests/demo" 3>&- &
	demo=$!
	wait_for compgen -G "$LAB_STATE.*/log/kube-apiserver.log"
	read -r cgroup _ < <(cat "$LAB_STATE".*/cgroups)
	[ -d "$cgroup" ]
	kill -INT -- "-$demo"
	wait "$demo" || status=$?
	[ "$status" -eq 130 ]
	[ ! -e "$cgroup" ]
	rmdir "${LAB_STATE%/*}"
}
