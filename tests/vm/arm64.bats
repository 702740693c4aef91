#!/usr/bin/env bats
# The arm64 binary, under user-mode emulation. That cannot load BPF programs, so this covers user space only.
bats_require_minimum_version 1.5.0

@test "the arm64 binary builds, runs, and describes itself and audits as the native one does" {
	local project=$BATS_TEST_DIRNAME/../..
	local arm64=(qemu-aarch64 -L "$project/build/arm64/sysroot" "$project/build/arm64/podfence")
	local pod='{apiVersion: v1, kind: Pod, metadata: {name: wéb, namespace: a}, spec: {hostNetwork: true, containers: []}}'
	[[ $(uname -m) == x86_64 ]] || skip "this machine builds for arm64 natively"
	make -s -C "$project" cross-arm64
	[[ $(readelf -h "$project/build/arm64/podfence") == *AArch64* ]]
	run -0 "${arm64[@]}" --help
	[[ $output == *agent* && $output == "$("$PODFENCE" --help)" ]]
	run -1 "${arm64[@]}" audit -f - <<<"$pod"
	[[ $output == *hostNetwork* && $output == "$("$PODFENCE" audit -f - <<<"$pod")" ]]
}
