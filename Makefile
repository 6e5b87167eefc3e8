.DEFAULT_GOAL := build
.PHONY: bench build conformance dist test test-quick lint docs

include tools/tools.mk
include tools/argocd/argocd.mk
include tools/flux/flux.mk
include tools/operators/operators.mk

# willrun loads no Go plugin for Kustomize. With the means to, the linker would keep all unused code, and each start would be slower.
# Every target gets the tag, so that they share one build cache.
export GOFLAGS += -tags=kustomize_disable_go_plugin_support

## build: build bin/willrun
build:
	go build -o bin/willrun ./cmd/willrun

## dist: build archives, their checksums and a krew manifest into dist/; PLATFORMS picks some, and VERSION names them
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-dev)
RELEASE_URL ?= https://github.com/willrun/willrun/releases/download/$(VERSION)
PACK = go run ./packaging/pack -version '$(VERSION)' -url '$(RELEASE_URL)' -to dist
dist:
	$(PACK) -check
	rm -rf dist
	for platform in $(PLATFORMS); do \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath \
			-ldflags '-s -w -X github.com/willrun/willrun/internal/cli.releasedAs=$(VERSION)' \
			-o dist/build/$$platform/ ./cmd/willrun || exit; \
	done
	$(PACK) dist/build/*/*/willrun*
	rm -r dist/build

# Run from its own folder, the test says so when the machine cannot run a kubelet.
NODE_TEST = go -C internal/testenv/node test

## test: run every test, against a real control plane where that decides
test: tools
	go test -timeout 45m $$(go list ./... | grep -v '/testenv/node$$')
	$(NODE_TEST) -timeout 30m

## test-quick: run the tests that need no control plane
test-quick:
	go test -short ./...

## conformance: hold check and why against a real control plane on generated scenarios; SEEDS picks them
SEEDS ?= 0-999
conformance: tools conformance-start conformance-installers
	go test ./internal/testenv/conformance -run TestConformance -v -count 1 -timeout 0 -seeds $(SEEDS)
	go test ./internal/testenv/updates -v -count 1 -timeout 0 -seeds $(SEEDS)

## conformance-start: hold check, wait and why against a real kubelet, on START_SEEDS
START_SEEDS ?= 3000-3299
.PHONY: conformance-start stories
conformance-start: tools
	WILLRUN_NODE_REQUIRED=1 $(NODE_TEST) -run TestStartConformance -v -timeout 0 -seeds $(START_SEEDS)

## stories: run kube-bench, Gatekeeper's audit and willrun's own chart on a real kubelet
stories: tools tools-stories
	WILLRUN_NODE_REQUIRED=1 $(NODE_TEST) -run TestStory -v -timeout 30m -stories

## conformance-installers: hold check against the real installers that INSTALLERS matches, on INSTALLER_SEEDS
INSTALLERS ?= Helm|Flux|ArgoCD
INSTALLER_SEEDS ?= 0-199
.PHONY: conformance-installers
conformance-installers: tools
	go test ./internal/testenv/installers/... -run '^Test($(INSTALLERS))$$' -p 1 -v -count 1 -timeout 0 -seeds $(INSTALLER_SEEDS)

## bench: measure willrun beside helm, gator, jq and kube-scheduler; BENCH passes flags, which docs/contributing/speed.md lists
bench: build tools
	go run ./bench -gator $(TOOLS_DIR)/gator $(BENCH)

## lint: run go build, go vet and golangci-lint on the code and its tests
# The linter's cache holds the paths of files, so two checkouts must not share one.
lint: tools-lint
	go build ./...
	go vet ./...
	GOLANGCI_LINT_CACHE=$(TOOLS_DIR)/lint-cache $(GOLANGCI_LINT) run ./...

## docs: write docs/reference/findings.md from the catalogue, and the other generated files
docs:
	go test ./internal/cli -run 'TestFindingsPageIsTheCatalogue|TestTheManualShows|TestWhatScriptsRelyOn|TestTheReadRole' \
		-update-docs -add-promises
	cp deploy/read.yaml charts/willrun/files/read.yaml
	go test ./internal/profile ./internal/config -run 'PublishedSchema|ThePageLists' -update-docs
