FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/socratic-shell/socratic-shell/internal/buildinfo.version=$VERSION" \
    -o /out/ ./cmd/socratic-shell ./cmd/socratic-bot

# Node.js is here for the many servers that start with npx, and git for the review backend.
FROM node:22-bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner node --group node --mode 700 /data
COPY --from=build /out/ /usr/local/bin/
ENV SOCRATIC_SHELL_HOME=/data
# The user "node", by number so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /home/node
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["socratic-shell"]
CMD ["serve", "--http", "0.0.0.0:8080"]
