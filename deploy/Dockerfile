# The same files as `make image` packs. From the top of the source tree:
#   docker build -f deploy/Dockerfile -t REGISTRY/podfence:VERSION .
FROM debian:12-slim AS build
WORKDIR /src
COPY mk/libraries.txt mk/
COPY tests/lab/common.sh tests/lab/
COPY tests/setup tests/
RUN tests/setup build
COPY . .
RUN make -j"$(nproc)" && deploy/image/rootfs.sh build/podfence /rootfs

FROM scratch
COPY --from=build /rootfs /
ENV PATH=/usr/bin
USER 65532:65532
ENTRYPOINT ["/usr/bin/podfence"]
