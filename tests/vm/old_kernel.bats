#!/usr/bin/env bats
# Debian's oldest kernel, 5.10, is below the floor: no guard runs there, and the agent must say so.

@test "Linux 5.10 is refused clearly" {
	"$BATS_TEST_DIRNAME/../lab/vm.sh" --kernel oldest bats "$BATS_TEST_DIRNAME/inside/too_old.bats"
}

@test "its verifier, older than that of any supported kernel, accepts the programs" {
	local program programs
	read -ra programs <<<"${GUEST_PROGRAMS:?run this with make test-vm}"
	for program in "${programs[@]}"; do
		"$BATS_TEST_DIRNAME/../lab/vm.sh" --kernel oldest "$program"
	done
}
