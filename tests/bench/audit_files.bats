#!/usr/bin/env bats
# `podfence audit -f` beside bare libyaml, on a generated repository and on one ten times its size.
#   make && bats tests/bench/audit_files.bats
load measure
PODFENCE=${PODFENCE:-$BATS_TEST_DIRNAME/../../build/podfence}

compare() {
	local format
	mkdir -p "$BATS_TEST_TMPDIR/repository" && cd "$BATS_TEST_TMPDIR/repository" || return
	cc -O2 -o ../yaml_read "$BATS_TEST_DIRNAME/yaml_read.c" -lyaml
	seq -f 'team-%.0f' 0 $(($1 - 1)) | xargs mkdir
	awk -v teams="$1" -f "$BATS_TEST_DIRNAME/audit_repository.awk" "$BATS_TEST_DIRNAME/audit_team.yaml"
	cp "$BATS_TEST_DIRNAME/../cli/audit/leaky/secrets.yaml" .
	find . -type f | sort >../files
	echo "$(wc -l <../files) files, $(xargs cat <../files | wc -c) bytes" >&3
	"$PODFENCE" audit -f . | tail -n 1 >&3
	measure libyaml "$2" '../yaml_read <../files'
	for format in "${@:3}"; do measure "podfence audit -o $format" "$2" "$PODFENCE audit -f . -o $format"; done
}

@test "9,000 files" { compare 900 5 table json sarif html; }
@test "90,000 files" { compare 9000 2 table; }
