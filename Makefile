# Outside programs that the targets install go here.
TOOLS ?= $(CURDIR)/.tools
LINT := $(TOOLS)/golangci-lint-v2.15.0/golangci-lint
export TOOLS

.PHONY: build test lint cross bench conformance dist

build: ## Both programs, into bin/
	CGO_ENABLED=0 go build -o bin/ ./cmd/...

test: ## Every test that needs only Go and a C compiler, under the race detector
	go test -race ./...

lint: $(LINT)
	go vet ./...
	$(LINT) run

$(LINT):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

cross: ## Build and vet for the other systems
	GOOS=darwin GOARCH=arm64 go vet ./...
	GOOS=windows GOARCH=amd64 go vet ./...
	GOOS=darwin GOARCH=arm64 go build ./cmd/...
	GOOS=windows GOARCH=amd64 go build ./cmd/...

bench: build ## The figures of docs/performance.md
	go run ./bench -bin bin/socratic-shell -chart docs/performance.svg
	MCPTEST_BINARY=$(CURDIR)/bin/socratic-shell go test -p 1 -run '^$$' -bench . ./...

conformance: ## The official MCP suite, as a server and as a client
	conformance/run

dist: ## Archives and packages, into dist/
	packaging/dist.sh
