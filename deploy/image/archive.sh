#!/bin/bash
# archive.sh BINARY NAME:TAG OUTPUT: writes the image as an OCI archive, which `docker load` also reads.
# The same binary and libraries give the same bytes.
set -euo pipefail
export LC_ALL=C
umask 022

binary=$1 reference=$2 output=$3
epoch=${SOURCE_DATE_EPOCH:-0}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
layout=$work/layout

pack() {
	tar --format=ustar --sort=name --mtime="@$epoch" --owner=0 --group=0 --numeric-owner -c "$@"
}

digest() { sha256sum "$1" | sed 's/^/sha256:/; s/ .*//'; }

# store MEDIA_TYPE: moves standard input into the layout, and prints its descriptor.
store() {
	local id
	cat >"$work/blob"
	id=$(digest "$work/blob")
	jq -cn --arg type "application/vnd.oci.image.$1" --arg id "$id" --argjson size "$(wc -c <"$work/blob")" \
		'{mediaType: $type, digest: $id, size: $size}'
	mv "$work/blob" "$layout/blobs/${id/://}"
}

case $(readelf -h "$binary") in
*X86-64*) architecture=amd64 ;;
*AArch64*) architecture=arm64 ;;
*) echo "$binary is for neither amd64 nor arm64" >&2 && exit 1 ;;
esac

mkdir -p "$layout/blobs/sha256"
"$(dirname "$0")/rootfs.sh" "$binary" "$work/root"
pack -C "$work/root" -f "$work/layer.tar" .
layer=$(gzip -n <"$work/layer.tar" | store layer.v1.tar+gzip)

# The user is not root, so that the probe runs in a restricted namespace as it is.
config=$(jq -cn --arg architecture "$architecture" --arg layer "$(digest "$work/layer.tar")" \
	--argjson epoch "$epoch" --arg version "${reference##*:}" '{
	created: ($epoch | todate), os: "linux", architecture: $architecture,
	rootfs: {type: "layers", diff_ids: [$layer]},
	config: {
		Entrypoint: ["/usr/bin/podfence"], Env: ["PATH=/usr/bin"], User: "65532:65532",
		Labels: {
			"org.opencontainers.image.title": "podfence",
			"org.opencontainers.image.version": $version,
			"org.opencontainers.image.licenses": "Apache-2.0"
		}
	}}' | store config.v1+json)

manifest=$(jq -cn --argjson config "$config" --argjson layer "$layer" \
	'{schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json", config: $config, layers: [$layer]}' |
	store manifest.v1+json)

jq -c --arg reference "$reference" --arg tag "${reference##*:}" '{schemaVersion: 2, manifests: [. + {annotations: {
	"io.containerd.image.name": $reference, "org.opencontainers.image.ref.name": $tag}}]}' \
	<<<"$manifest" >"$layout/index.json"
jq -cn --argjson config "$config" --argjson layer "$layer" --arg reference "$reference" '
	def path: "blobs/" + (.digest | sub(":"; "/"));
	[{Config: ($config | path), RepoTags: [$reference], Layers: [$layer | path]}]' >"$layout/manifest.json"
echo '{"imageLayoutVersion":"1.0.0"}' >"$layout/oci-layout"

pack -C "$layout" oci-layout index.json manifest.json blobs >"$output"
