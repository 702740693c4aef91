#!/usr/bin/env bats
# Debian's oldest kernel, 5.10, is below the floor: no guard runs there, and the agent must say so.
bats_require_minimum_version 1.5.0

@test "Linux 5.10 is refused clearly" {
	"$BATS_TEST_DIRNAME/../lab/vm.sh" --kernel oldest bats "$BATS_TEST_DIRNAME/inside/too_old.bats"
}

# That kernel cannot give a test frame a device that it came in by, which the other tests of the fence need.
@test "its verifier, older than that of any supported kernel, accepts the programs" {
	run -0 "$BATS_TEST_DIRNAME/../lab/vm.sh" --kernel oldest "${PODFENCE%/*}/tests/bpf/fence_test" 'a_local_socket*'
	[[ $output == *'PASSED  ] 1 test'* ]]
}
