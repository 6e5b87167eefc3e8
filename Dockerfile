FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY examples examples
COPY internal internal
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/willrun/willrun/internal/cli.releasedAs=$VERSION" -o /willrun ./cmd/willrun

# Git fetches the repositories that Argo CD and Flux resources name, and CI systems need a shell.
FROM alpine:3.22
RUN apk add --no-cache git openssh-client-default && adduser -D -u 65532 willrun
COPY --from=build /willrun /usr/local/bin/willrun
# A number, so that a kubelet can verify runAsNonRoot.
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["willrun"]
