#!/usr/bin/env bats
# RBAC questions and the audit's chains, for 1,000 teams and for ten times as many.
#   make && bats tests/bench/rbac.bats
load measure
PODFENCE=${PODFENCE:-$BATS_TEST_DIRNAME/../../build/podfence}

teams() {
	local input=$BATS_TEST_TMPDIR/teams.yaml format
	awk -v teams="$1" -f "$BATS_TEST_DIRNAME/rbac_teams.awk" >"$input"
	"$PODFENCE" audit -f "$input" | tail -n 1 >&3
	measure can-i 3 "$PODFENCE can-i create pods -n team-7 --as ann --as-group support -f $input"
	measure 'who-can -A' 3 "$PODFENCE who-can create pods -A -f $input"
	for format in table json sarif html; do measure "audit -o $format" 3 "$PODFENCE audit -f $input -o $format"; done
}

@test "1,000 teams" { teams 1000; }
@test "10,000 teams" { teams 10000; }
