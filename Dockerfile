FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# Without the default feature `sandbox` there is no `evenkeel demo`, and nothing that downloads or starts a program.
RUN cargo build --release --locked --no-default-features --bin evenkeel

# The C library, CA certificates and time zones; no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/evenkeel /usr/local/bin/evenkeel
COPY LICENSE /usr/share/doc/evenkeel/LICENSE
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080 9443
ENTRYPOINT ["/usr/local/bin/evenkeel"]
CMD ["run"]
