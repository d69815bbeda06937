# The tools that the checks need are kept outside the checkout; see scripts/tools.sh.
export SLACKHAND_TOOLS ?= $(HOME)/.cache/slackhand-tools
TOOLS := PATH="$(SLACKHAND_TOOLS)/bin:$$PATH"
TAGS := sqlite_fts5
PACKAGES := . ./helper/...
LDFLAGS := -s -w $(if $(VERSION),-X slackhand/helper/internal/build.Version=$(VERSION:v%=%))

.PHONY: build dist docs test test-go test-extension lint lint-go lint-extension lint-release bench node

build:
	go build -tags $(TAGS) -ldflags '$(LDFLAGS)' -o bin/ ./helper/cmd/...

dist:
	go build -tags $(TAGS) -ldflags '$(LDFLAGS)' -o dist/slackhand ./helper/cmd/slackhand
	scripts/dist.sh "$(CURDIR)/dist/slackhand" dist

test: lint test-extension test-go

test-go:
	@scripts/tools.sh system agents
	go test -tags $(TAGS),agents -race -timeout 20m $(PACKAGES)

test-extension: node_modules
	$(TOOLS) npm test

lint: lint-go lint-extension lint-release

# The cache holds the paths of findings, so one that checkouts share reports on files that are gone.
lint-go:
	@scripts/tools.sh golangci-lint
	$(TOOLS) GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint" golangci-lint run $(PACKAGES)

lint-extension: node_modules
	$(TOOLS) npm run typecheck
	$(TOOLS) npm run lint

lint-release:
	@scripts/tools.sh goreleaser
	$(TOOLS) goreleaser check

docs:
	go test -tags $(TAGS) ./helper/internal/cli -run TestReferencePages -update
	go test -tags $(TAGS) ./helper/e2e -run TestEveryOperationUnderEveryLogin -update

# One package at a time, so that each has the machine to itself.
bench: build
	for program in helper/bench/*/main.go; do go run -tags $(TAGS) "./$${program%/*}" || exit; done
	go test -tags $(TAGS) -p 1 -timeout 0 -run '^$$' -bench . $(PACKAGES)

node_modules: package-lock.json | node
	$(TOOLS) npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

node:
	@scripts/tools.sh node
