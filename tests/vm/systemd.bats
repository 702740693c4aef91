#!/usr/bin/env bats
# The lab on a machine like most users': systemd, and cgroup v2 alone. Each test runs files of inside/ in a guest.
bats_require_minimum_version 1.5.0

vm() { "$BATS_TEST_DIRNAME/../lab/vm.sh" --systemd "$@"; }

@test "a whole node starts from a login shell, and leaves nothing behind" {
	run -0 vm "$BATS_TEST_DIRNAME/inside/login" bats "$BATS_TEST_DIRNAME/inside/scope.bats"
}
