# The tools that the checks need are kept outside the checkout; see scripts/tools.sh.
export SLACKHAND_TOOLS ?= $(HOME)/.cache/slackhand-tools
TOOLS := PATH="$(SLACKHAND_TOOLS)/bin:$$PATH"
TAGS := sqlite_fts5
PACKAGES := . ./helper/...

.PHONY: build test test-go lint lint-go

build:
	go build -tags $(TAGS) -o bin/ ./helper/cmd/...

test: lint test-go

test-go:
	@scripts/tools.sh system agents
	go test -tags $(TAGS),agents -race $(PACKAGES)

lint: lint-go

lint-go:
	@scripts/tools.sh golangci-lint
	$(TOOLS) golangci-lint run $(PACKAGES)
