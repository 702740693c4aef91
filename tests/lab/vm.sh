#!/bin/bash
# vm.sh [OPTION...] COMMAND...: runs the command as root under another kernel, with pure cgroup v2, and exits with
# its status. The guest has no network device. It sees the machine's files, under an overlay that takes its writes.
#
#   --kernel NAME   oldest, 6.1 (the default), newest, or a Debian suite
#   --systemd       systemd is process 1, with none of the machine's own services
#   --disk FILE     keeps the guest's writes, so that the next run on FILE is a reboot
#
#   VM_TIMEOUT      seconds before the guest is killed
#   VM_ACCEL        kvm or tcg; by default KVM, where the processor supports it
set -euo pipefail
# shellcheck source=tests/lab/common.sh
source "${0%/*}/common.sh"
PATH+=:/usr/sbin:/sbin
# A test that starts a guest has bats' inner programs on its PATH, which would hide the real bats there.
[[ -z ${BATS_LIBEXEC:-} ]] || PATH=${PATH//"$BATS_LIBEXEC:"/}

name=6.1 init=shell disk=''
while [[ ${1:-} == --* ]]; do
	case $1 in
	--kernel) name=$2 && shift ;;
	--systemd) init=systemd ;;
	--disk) disk=$2 && shift ;;
	*) die "vm.sh: unknown option $1" ;;
	esac
	shift
done
(($#)) || die "usage: vm.sh [--kernel NAME] [--systemd] [--disk FILE] COMMAND..."
[[ $(uname -m) == x86_64 ]] || die "guests need an x86-64 machine"

kernel=$("$LAB_SOURCE/kernel" "$name")
release=$(ls "$kernel/lib/modules")
work=$(mktemp -d)
guest=''
trap '[[ -z $guest ]] || kill "$guest" 2>/dev/null; rm -rf "$work"' EXIT

make_initramfs() {
	local module modules=(virtio_pci 9pnet_virtio 9p overlay) number=100
	[[ -z $disk ]] || modules+=(virtio_blk ext4)
	mkdir -p "$work"/initramfs/{bin,modules}
	modprobe -d "$kernel" -S "$release" -a --show-depends "${modules[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ {print $2}' | while read -r module; do
		xz -dcf "$module" >"$work/initramfs/modules/$number.ko"
		number=$((number + 1))
	done
	cp "$(command -v busybox)" "$work/initramfs/bin"
	cp "$LAB_SOURCE/guest/initramfs" "$work/initramfs/init"
	echo "init=$init modules=${kernel@Q}/lib/modules/$release source=${LAB_SOURCE@Q}" >"$work/initramfs/settings"
	(cd "$work/initramfs" && find . | cpio -o -H newc --quiet) >"$work/initramfs.cpio"
}

write_command() {
	local variable
	mkdir "$work/exchange"
	{
		for variable in PATH PODFENCE LAB_{CACHE,K8S,TOOLS,CGROUP_DRIVER}; do
			[[ -z ${!variable:-} ]] || echo "export $variable=${!variable@Q}"
		done
		echo "cd ${PWD@Q} && exec ${*@Q}"
	} >"$work/exchange/command"
}

make_initramfs
write_command "$@"

options=()
if [[ $disk ]]; then
	[[ -s $disk ]] || mkfs.ext4 -q -O ^metadata_csum "$disk" 8G >/dev/null
	options+=(-drive "file=$disk,format=raw,if=virtio,cache=unsafe")
fi
accel=tcg
if [[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then accel=kvm; fi
accel=${VM_ACCEL:-$accel}
# Emulation is quicker with a plain processor; with norandmaps, which lets it reuse translated code; and when the
# clock is not a device.
boot=(podfence.guest console=ttyS0 quiet panic=-1 cgroup_no_v1=all
	mitigations=off norandmaps tsc=reliable init_on_alloc=0 cryptomgr.notests)
declare -A processors=([kvm]=host [tcg]=Nehalem)

timeout "${VM_TIMEOUT:-1800}" qemu-system-x86_64 -accel "$accel" -cpu "${processors[$accel]}" -smp 2 -m 4G \
	-nodefaults -nic none -display none -no-reboot "${options[@]}" \
	-serial "file:$work/console" -serial stdio \
	-kernel "$(find "$kernel" -type f -name 'vmlinuz*' -print -quit)" -initrd "$work/initramfs.cpio" \
	-append "${boot[*]}" \
	-virtfs local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap \
	-virtfs "local,path=$work/exchange,mount_tag=exchange,security_model=none" </dev/null &
guest=$!
wait "$guest" || true
guest=''

if [[ ! -s $work/exchange/status ]]; then
	tail -n 40 "$work/console" >&2
	echo "vm.sh: the guest crashed, or ran out of its ${VM_TIMEOUT:-1800} s, before its command ended" >&2
	exit 125
fi
exit "$(<"$work/exchange/status")"
