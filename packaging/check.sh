#!/bin/sh
# Installs this Linux machine's packages from dist/ outside the checkout, each way that docs/install.md gives, and has each serve a call.
set -eu
repo=$(cd "$(dirname "$0")/.." && pwd)
dist=$repo/dist
arch=$(go env GOARCH)
cpu=$(node -p process.arch)
version=$(node -p "require('$dist/metadata.json').version")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export SOCRATIC_SHELL_HOME="$scratch/home" npm_config_cache="$scratch/npm-cache" npm_config_offline=true npm_config_yes=true

# serves NAME COMMAND... records a note through COMMAND's stdio server, holding stdin open until the reply has come.
serves() {
	name=$1
	shift
	: >reply
	{
		echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"check","version":"1"}}}'
		echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
		echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"socratic_shell_memory_record","arguments":{"content":"Installed as '"$name"'"}}}'
		for _ in $(seq 300); do grep -q '"id":2' reply && break || sleep 0.1; done
	} | "$@" serve >reply
	"$@" memory list | grep -q "Installed as $name" || { echo "FAIL $name" && cat reply && exit 1; }
	echo "ok   $name: $("$@" version)"
}

(cd "$dist" && sha256sum --check --quiet checksums.txt)
cd "$scratch"
mkdir archive project

tar -xzf "$dist/socratic-shell_${version}_linux_$arch.tar.gz" -C archive
serves archive archive/socratic-shell
archive/socratic-bot --help >/dev/null

dpkg-deb --extract "$dist"/socratic-shell_*_"$arch".deb deb
serves deb deb/usr/bin/socratic-shell

platform=$dist/socratic-shell-linux-$cpu-$version.tgz
serves npx npx --package "$platform" socratic-shell

npm install --silent --prefix project "$platform" "$dist/socratic-shell-$version.tgz"
serves launcher project/node_modules/socratic-shell/launch.js

git clone --quiet "file://$repo" clone
(cd clone && GOBIN="$scratch/go" go install ./cmd/socratic-shell)
serves go-install go/socratic-shell
