# The same files as `make image` packs. From the top of the source tree:
#   docker build -f deploy/Dockerfile -t REGISTRY/podfence:VERSION .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
	bpftool ca-certificates clang gcc libc6-dev llvm make pkgconf \
	libbpf-dev libcurl4-gnutls-dev libexpat1-dev libgnutls28-dev libjansson-dev libmicrohttpd-dev \
	libmnl-dev libpcre2-dev libyaml-dev
WORKDIR /src
COPY . .
RUN make -j"$(nproc)" && deploy/image/rootfs.sh build/podfence /rootfs

FROM scratch
COPY --from=build /rootfs /
ENV PATH=/usr/bin
USER 65532:65532
ENTRYPOINT ["/usr/bin/podfence"]
