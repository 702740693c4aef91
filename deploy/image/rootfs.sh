#!/bin/bash
# rootfs.sh BINARY DIR: fills DIR with the image's files. `make image` and the Dockerfile both use it.
set -euo pipefail
export LC_ALL=C
umask 022

binary=$1 root=$2
source_dir=$(dirname "$0")/../..

# Scanners find a library's version in status.d, as they do in distroless images.
record_package() {
	local package
	command -v dpkg-query >/dev/null || return 0
	# On a merged /usr, dpkg knows a file by either of its two paths.
	package=$({ dpkg-query -S "$1" "${1#/usr}" 2>/dev/null || :; } | sed -n '/^diversion/!{s/: .*//p;q}')
	[[ $package ]] || return 0
	mkdir -p "$root/var/lib/dpkg/status.d"
	dpkg-query -s "$package" >"$root/var/lib/dpkg/status.d/${package%:*}"
	local notice=/usr/share/doc/${package%:*}/copyright
	[[ ! -e $notice ]] || install -Dm644 "$notice" "$root$notice"
}

install -Ds --strip-program="${STRIP:-strip}" "$binary" "$root/usr/bin/podfence"
install -Dm644 "$source_dir/LICENSE" "$root/usr/share/doc/podfence/LICENSE"

libraries=$(ldd "$binary")
if grep 'not found' <<<"$libraries" >&2; then exit 1; fi
grep -o '/[^ ]*' <<<"$libraries" | while read -r library; do
	install -D "$library" "$root$library"
	record_package "$(realpath "$library")"
done

# The public roots alone, for the clouds' APIs: the build machine's own bundle may hold private ones.
mkdir -p "$root/etc/ssl/certs"
awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
record_package /usr/share/ca-certificates/mozilla

printf '%s\n' 'root:x:0:0::/:/sbin/nologin' 'nonroot:x:65532:65532::/:/sbin/nologin' >"$root/etc/passwd"
printf '%s\n' 'root:x:0:' 'nonroot:x:65532:' >"$root/etc/group"
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
install -m644 /etc/os-release "$root/etc/os-release"
