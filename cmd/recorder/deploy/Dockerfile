# From the repository's root:
#   docker build -f cmd/recorder/deploy/Dockerfile --build-arg VERSION=0.1.0 -t recorder:0.1.0 .

ARG GO_IMAGE=golang:1.27

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X recorder/cmd/recorder/internal/cli.version=$VERSION" -o /image/bin/recorder ./cmd/recorder
RUN bash .ci/notices /image/licenses/THIRD_PARTY_NOTICES.txt && cp LICENSE /image/licenses/
# The certificates are for notifications over HTTPS.
RUN install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
    && install -d -m 1777 /image/tmp /image/data

FROM scratch
COPY --from=build /image /
ENV PATH=/bin RECORDER_DB=/data/history.db
USER 65532:65532
EXPOSE 9780
ENTRYPOINT ["/bin/recorder"]
CMD ["run", "--listen", ":9780"]
