# Outside programs that the targets install go here.
TOOLS ?= $(CURDIR)/.tools
GOLANGCI ?= $(TOOLS)/golangci-lint-v2.12.2/golangci-lint
export TOOLS
QUICK = -gcflags='all=-N -l -dwarf=false'

.PHONY: build test lint cross bench conformance dist

build: ## Both programs, into bin/
	CGO_ENABLED=0 go build -o bin/ ./cmd/...

test: ## Every test that needs only Go and a C compiler, under the race detector
	go test -race ./...

lint: $(GOLANGCI) ## With -race, to reuse what the tests have compiled
	go vet -race ./...
	GOFLAGS="$$(go env GOFLAGS) -race" $(GOLANGCI) run

$(GOLANGCI):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2

# The bot has no code for a particular system, and its SDKs take minutes to compile, so only dist builds it for others.
cross: ## Build and vet for the other systems, without optimising, which takes most of the time
	set -e; for target in darwin/arm64 windows/amd64; do \
		export GOOS=$${target%/*} GOARCH=$${target#*/}; \
		go build $(QUICK) -ldflags=-w -o /dev/null ./cmd/socratic-shell; \
		go vet $(QUICK) $$(go list ./... | grep -Ev '/(socratic-)?bot(/|$$)'); \
	done

bench: build ## The figures of docs/performance.md
	go run ./bench -bin bin/socratic-shell -chart docs/performance.svg
	MCPTEST_BINARY=$(CURDIR)/bin/socratic-shell go test -p 1 -run '^$$' -bench . ./hooks ./e2e ./backends/bundled/slack ./bot

conformance: ## The official MCP suite, as a server and as a client
	conformance/run

dist: ## Archives and packages, into dist/
	packaging/dist.sh
