#!/usr/bin/env bats
# The archive that `make image` writes.
bats_require_minimum_version 1.5.0

setup_file() {
	cd "$BATS_TEST_DIRNAME/../.." || return
	export ARCHIVE=build/podfence.oci.tar LAYOUT=$BATS_FILE_TMPDIR/layout ROOT=$BATS_FILE_TMPDIR/root
	mkdir "$LAYOUT" "$ROOT"
	tar -xf $ARCHIVE -C "$LAYOUT"
	tar -xzf "$LAYOUT/$(jq -r '.[0].Layers[0]' "$LAYOUT/manifest.json")" -C "$ROOT"
}

@test "the image is under 30 MB, and has the chart's default name" {
	[ "$(stat -c %s "$ARCHIVE")" -lt 30000000 ]
	grep -F "image: $(jq '.manifests[0].annotations["io.containerd.image.name"]' "$LAYOUT/index.json")" \
		deploy/podfence.yaml
}

@test "podfence is the only program, and needs nothing from outside" {
	[ "$(find "$ROOT" -type f -perm /111 ! -name '*.so' ! -name '*.so.*' -printf '%P\n')" = usr/bin/podfence ]
	[[ $EUID == 0 ]] || skip "chroot needs root"
	[ "$(chroot "$ROOT" /usr/bin/podfence --version)" = "podfence $(<VERSION)" ]
}

@test "packing again gives the same bytes, under another umask and time zone" {
	(umask 077 && TZ=Asia/Tokyo deploy/image/archive.sh build/podfence "localhost/podfence:$(<VERSION)" \
		"$BATS_TEST_TMPDIR/again.tar")
	cmp "$ARCHIVE" "$BATS_TEST_TMPDIR/again.tar"
}
