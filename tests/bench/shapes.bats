#!/usr/bin/env bats
# The commands that read files, beside libyaml alone, on shapes that would show growth worse than linear.
load ../lab/lab
load measure

setup_file() { lab_up bare; }

# shape NAME COMMAND...: each command is one string of podfence's arguments.
shape() {
	local input=$BATS_TEST_TMPDIR/input.yaml teams floor command words
	echo "$input" >"$input.list"
	for teams in 10 1000 10000; do
		awk -v shape="$1" -v teams="$teams" -f "$BATS_TEST_DIRNAME/shapes.awk" >"$input"
		floor=$(cost 2 lab-libyaml "$input.list")
		for command in "${@:2}"; do
			read -ra words <<<"$command"
			report "${words[0]} -f, $1" "$teams teams" "$(cost 2 "$PODFENCE" "${words[@]}" -f "$input")" libyaml "$floor"
		done
	done
}

@test "one chain of escalation through every team" {
	shape chain 'can-i create pods -n team-7 --as ann --as-group support' 'who-can create pods -A' audit
}

@test "a role that grows with the teams that bind it" { shape operators 'who-can create pods -A' audit; }
@test "one tree of quotas, two deep" { shape wide quotas; }
@test "trees of quotas, 32 deep" { shape deep quotas; }
