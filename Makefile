.DEFAULT_GOAL := build
.PHONY: bench build conformance test test-quick lint docs

include tools/tools.mk

## build: build bin/willrun
build:
	go build -o bin/willrun ./cmd/willrun

## test: run every test, against a real control plane where that decides
test: tools
	go test -timeout 30m ./...

## test-quick: run the tests that need no control plane
test-quick:
	go test -short ./...

## conformance: hold check and why against a real control plane on generated scenarios; SEEDS picks them
SEEDS ?= 0-999
conformance: tools
	go test ./internal/conformance -run TestConformance -v -count 1 -timeout 0 -seeds $(SEEDS)

## bench: measure `willrun audit` beside gator; BENCH passes flags, which docs/speed.md lists
bench: build tools
	go run ./bench -gator $(TOOLS_DIR)/gator $(BENCH)

## lint: run go vet and golangci-lint on the code and its tests
lint: tools-lint
	go vet ./...
	$(GOLANGCI_LINT) run ./...

## docs: write docs/findings.md from the catalogue
docs:
	go test ./internal/cli -run TestFindingsPageIsTheCatalogue -update-docs
	go test ./internal/profile ./internal/config -run PublishedSchema -update-docs
