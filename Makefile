# Each target installs what it needs through .ci/need, and says what it installed.

SHELL := bash
TOOLS := $(CURDIR)/.tools
export PATH := $(PATH):$(TOOLS)/venv/bin:/usr/sbin:/sbin
export CGO_ENABLED := 0
# As in a release, so that every target shares one build of each package.
export GOFLAGS += -trimpath

GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)
ACTIONLINT_VERSION := v1.7.12
ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)
# conda-forge's pytest, and the plugin's linter and type checker.
CONDA := $(TOOLS)/conda
CONDA_PACKAGES := python=3.11 pytest=9 pytest-xdist=3 ruff=0.16 mypy=2
# As old as in SWE-bench's images.
OLD_CONDA := $(TOOLS)/old-conda
# The agents, MCP servers and linters of .ci/npm, and a Node that all of them run on.
NPM := $(TOOLS)/npm
NODE := $(TOOLS)/node
NPM_PATH := $(NPM)/node_modules/.bin:$(NODE)/bin
TEST_AGENTS := TELLTALE_TEST_NPM=$(NPM_PATH) go test -count=1 -timeout 20m -tags agents -run '^TestAgents' ./cmd/telltale

# The packages that have property tests.
PROPERTY_PACKAGES = $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/pgregory.net\/rapid/ {print $$1}')

.PHONY: build demo test-unit test test-agents test-pytests test-install test-qemu test-cross test-long bench dist downloads lint generate check-generated

build:
	go build -o bin/telltale ./cmd/telltale

demo: build
	@.ci/need pytest
	bin/telltale demo

# The tests that need no root, browser or network.
test-unit:
	go test -short ./...

# As root, every test. Otherwise, those that this user can run, and a list of the others.
test:
	@.ci/need --if-possible pytest suite browser
	.ci/test -timeout 30m ./...

# The real agents and the reference MCP servers, against models on loopback. Needs Node 22.19 or later, or else micromamba.
test-agents: $(NPM)/installed
	@.ci/need pytest suite root
	$(TEST_AGENTS)

# The verdict's tests again, on a newer pytest and an older Python than Debian has. Needs micromamba.
test-pytests: $(CONDA) $(OLD_CONDA)
	@.ci/need suite root
	TELLTALE_TEST_PYTEST=$(CONDA)/bin/pytest TELLTALE_TEST_OLD_PYTEST=$(OLD_CONDA)/bin/pytest go test -count=1 -run '^Test(Verdict|OldPytest)' ./cmd/telltale

# Installs the package, and by go install from the last commit, and runs the demo of each.
test-install:
	@.ci/need pytest suite dist man root
	go mod download
	go test -count=1 -tags dist -run '^TestInstall' ./cmd/telltale

# Audits on Debian 12's kernel, with pure cgroup v2, in an emulated machine.
test-qemu: build
	@.ci/need qemu
	.ci/qemu

# The other systems that there are releases for. make lint builds for Windows, which is the least like Linux.
test-cross:
	GOARCH=arm64 go vet ./...
	GOOS=darwin go build ./...

# Archives, Debian's packages and checksums, in dist/. VERSION names the release.
dist:
	@.ci/need dist
	.ci/dist dist

# Every variant of the probes, hundreds of sessions, every script under seccomp, every test on every agent,
# many more cases for the property tests, the race detector, and the fuzzers.
test-long: test-cross $(NPM)/installed
	@.ci/need pytest suite browser cc root
	go test -count=1 -timeout 40m ./cmd/telltale -run 'Scripted|^TestSessions(AtOnce|InTurn)' -sweep
	go test -count=1 -timeout 20m ./cmd/telltale -run '^Test(Scripts|Verdict)$$/seccomp' -sweep
	$(TEST_AGENTS) -sweep
	go test -count=1 -timeout 30m $(PROPERTY_PACKAGES) -rapid.checks=3000
	CGO_ENABLED=1 go test -count=1 -timeout 30m -race ./...
	.ci/fuzz 20s

bench: $(NPM)/installed
	@.ci/need pytest suite browser bench root
	TELLTALE_TEST_NPM=$(NPM_PATH) go test -tags agents -run '^$$' -bench . -benchtime 1x -timeout 30m ./cmd/telltale

lint: $(GOLANGCI_LINT) $(ACTIONLINT) $(CONDA) $(NPM)/installed
	@.ci/need shellcheck
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "run gofmt -w on:" $$unformatted; exit 1; }
	go vet -tags agents,dist ./...
	GOOS=windows go build ./...
	go mod tidy -diff
	$(GOLANGCI_LINT) run
	$(CONDA)/bin/ruff check --config .ci/ruff.toml internal/recorder/testrun/pytest
	$(CONDA)/bin/ruff format --config .ci/ruff.toml --check internal/recorder/testrun/pytest
	$(CONDA)/bin/mypy --strict --cache-dir $(TOOLS)/mypy internal/recorder/testrun/pytest/{plugin,disguise}.py
	PATH="$(NPM_PATH):$$PATH" tsc -p .ci/tsconfig.json
	PATH="$(NPM_PATH):$$PATH" biome lint --error-on-warnings internal/report/html/assets/page.js
	shellcheck .ci/{dist,fuzz,lint-action,need,qemu,qemu-init,run,test} .github/actions/{install,probe/run,review/{fetch,run,comment}}
	.ci/lint-action $(ACTIONLINT)

# The objects are committed, so that users need no clang. One version makes them, so that they can be compared.
generate:
	@.ci/need clang
	BPF2GO_CC=clang-14 BPF2GO_STRIP=llvm-strip-14 go generate ./...

check-generated: generate
	@git diff --exit-code --stat -- '*_bpfel.*' || { echo "the BPF objects are stale: run make generate, and commit them"; exit 1; }

# What the other targets get from npm and conda-forge, ahead of need.
downloads: $(NPM)/installed $(CONDA) $(OLD_CONDA)

$(GOLANGCI_LINT):
	GOBIN=$(TOOLS) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv $(TOOLS)/golangci-lint $@

$(ACTIONLINT):
	GOBIN=$(TOOLS) go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)
	mv $(TOOLS)/actionlint $@

$(OLD_CONDA): CONDA_PACKAGES := python=3.6 pytest=6
$(CONDA) $(OLD_CONDA):
	@command -v micromamba >/dev/null || { echo "this target needs micromamba on PATH"; exit 1; }
	micromamba create --yes --quiet --prefix $@ --override-channels --channel conda-forge $(CONDA_PACKAGES)

$(NODE):
	@if node -e 'const [a, b] = process.versions.node.split("."); process.exit(a > 22 || a == 22 && b >= 19 ? 0 : 1)' 2>/dev/null; then \
		ln -s "$$(node -p 'path.dirname(path.dirname(process.execPath))')" $@; \
	elif command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix $@ --override-channels --channel conda-forge nodejs=22; \
	else \
		echo "this target needs Node 22.19 or later, or micromamba, on PATH"; exit 1; \
	fi

$(NPM)/installed: .ci/npm/package.json .ci/npm/package-lock.json
	mkdir -p $(NPM) && cp $^ $(NPM)
	$(MAKE) $(NODE)
	PATH="$(NODE)/bin:$$PATH" npm ci --prefix $(NPM) --ignore-scripts --no-audit --no-fund
	touch $@
