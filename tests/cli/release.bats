#!/usr/bin/env bats
# The binary that ships: its hardening and its version.
bats_require_minimum_version 1.5.0

setup() { cd "$BATS_TEST_DIRNAME/../.." || return; }

elf() { LC_ALL=C readelf --wide "$1" build/podfence; }

@test "it is position-independent, with full RELRO and a stack that cannot run" {
	[[ $(elf --dynamic | grep FLAGS_1) == *NOW*PIE* ]]
	[[ $(elf --segments) == *GNU_RELRO* ]]
	[[ $(elf --segments | grep GNU_STACK) == *' RW  '* ]]
	run ! grep -E 'TEXTREL|RPATH|RUNPATH' < <(elf --dynamic)
}

@test "it has the stack protector, and calls the C library's fortified functions" {
	local symbols
	symbols=$(elf --dyn-syms)
	[[ $symbols == *' __stack_chk_fail@'* && $symbols == *' __snprintf_chk@'* && $symbols == *' __fprintf_chk@'* ]]
}

@test "--version prints VERSION, which the changelog has" {
	run -0 build/podfence --version
	[ "$output" = "podfence $(<VERSION)" ]
	[[ $(grep -m1 '^## ' CHANGELOG.md) == "## $(<VERSION) "* ]]
}
