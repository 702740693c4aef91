#!/bin/bash
# pack.sh ROOT VERSION MAINTAINER DIR: turns the files installed under ROOT into a Debian package in DIR.
# The same commit, compiler and libraries give the same bytes.
set -euo pipefail
export LC_ALL=C
umask 022

root=$(realpath "$1") version=$2 maintainer=$3 output=$4
here=$(dirname "$(realpath "$0")")
project=${here%/deploy/deb}
notes=$root/usr/share/doc/podfence
: "${SOURCE_DATE_EPOCH:=$(git -c safe.directory="$project" -C "$project" log -1 --format=%ct 2>/dev/null ||
	stat -c %Y "$project/VERSION")}"
export SOURCE_DATE_EPOCH

# dpkg-shlibdeps runs only in what looks like a source package.
find_dependencies() (
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	mkdir debian
	touch debian/control
	dpkg-shlibdeps -O "$root/usr/bin/podfence" | sed 's/^shlibs:Depends=//'
)

strip --remove-section=.comment "$root/usr/bin/podfence"
gzip -9n "$root/usr/share/man/man1/podfence.1"
ln -s podfence.1.gz "$root/usr/share/man/man1/kubectl-podfence.1.gz"
install -Dm644 "$here/copyright" "$notes/copyright"
gzip -9n <"$project/CHANGELOG.md" >"$notes/changelog.gz"
gzip -9n >"$notes/changelog.Debian.gz" <<END
podfence ($version) unstable; urgency=medium

  * Built from the source tree. changelog.gz lists the changes.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END

# Counted by the file, since blocks depend on the file system.
size_kib=$(find "$root" -printf '%y %s\n' | awk '{ sum += $1 == "f" ? int(($2 + 1023) / 1024) : 1 } END { print sum }')
install -D -t "$root/DEBIAN" "$here"/{postinst,prerm,postrm}
(cd "$root" && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
dependencies=$(find_dependencies)
cat - "$here/control" >"$root/DEBIAN/control" <<END
Package: podfence
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $size_kib
Depends: $dependencies
END

find "$root" -exec touch --no-dereference -d "@$SOURCE_DATE_EPOCH" {} +
dpkg-deb --root-owner-group -Zxz --build "$root" "$output"
