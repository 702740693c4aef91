#!/usr/bin/env bats
# The boot unit across real reboots of a guest with systemd.
bats_require_minimum_version 1.5.0

vm() { "$BATS_TEST_DIRNAME/../lab/vm.sh" --systemd "$@"; }

# One boot of a disk that the next three tests share.
boot() { vm --disk "$BATS_FILE_TMPDIR/disk" "$BATS_TEST_DIRNAME/inside/boot-steps" "$1"; }

@test "without the unit, a tenant that starts with the kubelet gets through" {
	boot install
}

@test "after a reboot it does not, and exempt pods are served by the current policy" {
	boot current
}

@test "with the policy's volume gone the fallback holds; removal ends the agent; a hung unit lets the kubelet start" {
	boot fallback
}

@test "the Debian package's unit guards from the next boot and through an upgrade, and goes with the package" {
	make -s -C "$BATS_TEST_DIRNAME/../.." deb
	vm --disk "$BATS_TEST_TMPDIR/disk" "$BATS_TEST_DIRNAME/inside/boot-steps" package
	vm --disk "$BATS_TEST_TMPDIR/disk" "$BATS_TEST_DIRNAME/inside/boot-steps" packaged
}

@test "a real node with the chart is guarded across a reboot, even if the agent's pod does not come back" {
	export LAB_CGROUP_DRIVER=systemd
	vm --disk "$BATS_TEST_TMPDIR/disk" bats "$BATS_TEST_DIRNAME/inside/boot.bats" --filter ^before
	vm --disk "$BATS_TEST_TMPDIR/disk" bats "$BATS_TEST_DIRNAME/inside/boot.bats" --filter ^after
}
