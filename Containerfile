# An image for hook Jobs: no shell, no root, and nothing to compile at the start.
FROM rust:1.95-slim AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release && sh image/assemble.sh target/release/windlass /image

FROM scratch
COPY --from=build /image /
# For the registries of oci:// guests.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
ENV PATH=/usr/local/bin WINDLASS_CACHE_DIR=/var/cache/windlass
USER 65532:65532
ENTRYPOINT ["windlass"]
