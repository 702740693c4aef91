#!/usr/bin/env bats
# tests/run must never count a failure as a pass, and the import check must see a wrong import.
bats_require_minimum_version 1.5.0

setup() {
	tests=$BATS_TEST_DIRNAME/..
	cd "$BATS_TEST_TMPDIR" || return
}

# program NAME STATUS LINE...: stands in for a test program.
program() {
	printf '%s\n' "${@:3}" >"$1.out"
	printf '#!/bin/sh\ncat "%s"\nexit %s\n' "$PWD/$1.out" "$2" >"$1"
	chmod +x "$1"
}

@test "the runner sums TAP and cmocka, skips apart" {
	program tap 0 1..2 'ok 1 a' 'ok 2 b # skip why'
	program unit 0 '[==========] Running 3 test(s).' '[       OK ] a' '[       OK ] b' '[  SKIPPED ] c' \
		'[  PASSED  ] 2 test(s).' '[  SKIPPED ] 1 test(s), listed below:' '[  SKIPPED ] c'
	run -0 "$tests/run" "$PWD/tap" "$PWD/unit"
	[[ ${lines[-1]} == '3 passed, 0 failed, 2 skipped' ]]
}

@test "a failure, a test that never reported and a bad exit status all fail the run" {
	program failing 1 1..2 'ok 1 a' 'not ok 2 b'
	program cut-short 0 1..3 'ok 1 a'
	program leaking 99 '[==========] Running 1 test(s).' '[       OK ] a'
	run -1 "$tests/run" "$PWD/failing" "$PWD/cut-short" "$PWD/leaking"
	[[ ${lines[-1]} == '3 passed, 4 failed, 0 skipped' ]]
}

@test "a run of no tests fails" {
	run -1 "$tests/run" "$PWD"
}

@test "the import check names an upward, a sideways and a Linux import" {
	mkdir -p agent/{base,rules,cmd}
	echo '#include "model/policy.h"' >agent/base/up.c
	printf '#include "base/text.h"\n#include "kube/client.h"\n#include <bpf/bpf.h>\n' >agent/rules/side.c
	echo '#include "kube/client.h"' >agent/cmd/fine.c
	run -1 awk -f "$tests/imports.awk" agent/*/*.c
	[[ $output == 'agent/base/up.c:1: base must not include model
agent/rules/side.c:2: rules must not include kube
agent/rules/side.c:3: rules must not need Linux' ]]
}
