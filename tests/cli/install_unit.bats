#!/usr/bin/env bats
# `podfence install-unit` on a directory that stands for a host. tests/vm/boot.bats boots the unit.
bats_require_minimum_version 1.5.0

setup() {
	PODFENCE=${PODFENCE:-$BATS_TEST_DIRNAME/../../build/asan/podfence}
	host=$BATS_TEST_TMPDIR/host policy=$BATS_TEST_TMPDIR/policy.yaml
	home=$host/var/lib/podfence unit=$host/etc/systemd/system/podfence.service
	mkdir -p "$host"/{etc/systemd/system/multi-user.target.wants,var/lib,sys/fs/cgroup/init.scope}
	echo 'mode: observe' >"$policy"
}

# The temporary directory may itself be in memory, which only --force accepts.
install_unit() { "$PODFENCE" install-unit --host-root "$host" --force --policy "$policy" "$@"; }

# with_mounts SCRIPT: runs install-unit after the script, in a mount namespace of its own.
with_mounts() {
	[[ $EUID == 0 ]] || skip "mounting needs root"
	# shellcheck disable=SC2016
	run unshare --mount sh -ec 'cd "$1"; eval "$2"; "$3" install-unit --host-root "$1"' - "$host" "$1" "$PODFENCE"
}

@test "the unit is enabled, and its copy of podfence runs on its own libraries" {
	local start
	install_unit --host-policy /live/policy.yaml -- --cloud=aws
	[ "$(systemctl --root "$host" is-enabled podfence.service)" = enabled ]
	[ "$(readlink "$home/policy.yaml")" = /live/policy.yaml ]
	cmp "$policy" "$home/fallback-policy.yaml"
	grep -x 'ExecStart=.* agent --standby .* --cloud=aws' "$unit"

	read -ra start < <(sed -n "s/^ExecStart=\(.*\) agent .*/\1/p" "$unit" | sed "s|/var/lib/podfence|$home|g")
	[ "$("${start[@]}" --version)" = "$("$PODFENCE" --version)" ]
	run -0 "${start[0]}" --list "${start[@]:1}"
	[[ $output == *"=> $home/program/libc.so"* ]]
	run ! grep -v -e "$home/program/" -e vdso <<<"$output"
}

@test "systemd finds no fault in the unit" {
	"$PODFENCE" install-unit --print-for /bin/true --policy /etc/podfence/policy.yaml >"$unit"
	run -0 systemd-analyze verify "$unit"
	[[ $output != *podfence.service* ]]
}

@test "installing again keeps the same program, and replaces another" {
	local before
	install_unit
	before=$(stat -c %i "$home/program/podfence")
	install_unit
	[ "$(stat -c %i "$home/program/podfence")" = "$before" ]

	echo older >>"$home/program/podfence.elf"
	touch "$home/program/libold.so"
	install_unit
	cmp "$PODFENCE" "$home/program/podfence.elf"
	[ ! -e "$home/program/libold.so" ]
	[ "$(find "$home" -mindepth 1 -maxdepth 1 -printf '%P\n' | sort | xargs)" = 'fallback-policy.yaml policy.yaml program' ]
}

@test "a broken policy is refused with its line, and never becomes the fallback" {
	install_unit
	printf 'mode: enforce\nexmept: []\n' >"$policy"
	run -2 install_unit
	[[ $output == *policy.yaml:2:*exmept* ]]

	run -0 install_unit --never-fail --host-policy /next/policy.yaml
	[[ $output == *policy.yaml:2:* ]]
	[ "$(<"$home/fallback-policy.yaml")" = 'mode: observe' ]
	[ "$(readlink "$home/policy.yaml")" = /next/policy.yaml ]
}

@test "words that systemd would interpret are refused" {
	local word
	# shellcheck disable=SC2016
	for word in $'--cloud=aws\nUser=x' '--cloud=%H' '$HOME' 'a b' ';' ''; do
		run -2 install_unit -- "$word"
	done
	run -2 install_unit --host-policy relative.yaml
	[ ! -e "$unit" ]
	[ ! -e "$home" ]
}

@test "removal leaves the host as it was" {
	local before
	ln -s /lib/systemd/system/kubelet.service "$host/etc/systemd/system/multi-user.target.wants/"
	before=$(find "$host" | sort)
	install_unit
	run -0 "$PODFENCE" install-unit --host-root "$host" --remove
	[[ $output == *'boot unit removed'* ]]
	[ "$(find "$host" | sort)" = "$before" ]
	run -0 "$PODFENCE" install-unit --host-root "$host" --remove
	[[ $output == *'no boot unit'* ]]
}

@test "a failure is an error, except with --never-fail" {
	touch "$home"
	run -2 install_unit
	run -0 install_unit --never-fail
	[[ $output == *level=error*/var/lib/podfence* ]]
	[ ! -e "$unit" ]
}

@test "a host without systemd is left alone" {
	rmdir "$host/sys/fs/cgroup/init.scope"
	run -0 "$PODFENCE" install-unit --host-root "$host"
	[[ $output == *'does not run systemd'* && ! -e $unit && ! -e $home ]]
}

@test "so is one whose /etc is read-only, or does not last" {
	with_mounts 'mount --bind -o ro etc etc'
	[[ $status == 0 && $output == *'/etc is read-only'* ]]
	with_mounts 'mount -t tmpfs tmpfs etc; mkdir -p etc/systemd/system'
	[[ $status == 0 && $output == *'does not outlast a boot'* ]]
	with_mounts 'mount -t tmpfs tmpfs /run; mkdir /run/upper /run/work
		mount -t overlay -o lowerdir=etc,upperdir=/run/upper,workdir=/run/work overlay etc'
	[[ $status == 0 && $output == *'does not outlast a boot'* ]]
	[ ! -e "$home" ]
}
