#!/bin/sh
# Builds the archives, the .deb packages, the npm tarballs and their checksums into dist/. Needs Go, and Node.js with npm.
# TARGETS narrows the platforms, as in TARGETS=linux_amd64,darwin_arm64.
set -eu
cd "$(dirname "$0")/.."

goreleaser=goreleaser
command -v goreleaser >/dev/null || goreleaser="go run github.com/goreleaser/goreleaser/v2@v2.11.2"

sed "${TARGETS:+s/targets: .*/targets: [$TARGETS]/}" .goreleaser.yaml | $goreleaser release --config - --snapshot --clean --timeout 2h
node packaging/npm/pack.mjs
