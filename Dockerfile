# The nivis command with every store, as one static program:
#   docker build -t nivis .
#   docker run -p 8080:8080 -e NIVIS_STORE=postgres://app:secret@db/shop -e NIVIS_TOKEN nivis
FROM rust:1.95-alpine AS build
RUN apk add --no-cache ca-certificates musl-dev tzdata
COPY . /source
RUN cargo install --locked --path /source/cli --root /out

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/share/zoneinfo /usr/share/zoneinfo
COPY --from=build /out/bin/nivis /nivis
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/nivis"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
