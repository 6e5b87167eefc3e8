# Flux's source, kustomize and helm controllers, and their CRDs. They need `replace` lines, so they have a module of their own.
# Most of those lines hold a library at the product's version, so that the two share a build cache.

FLUX_SUM := $(firstword $(shell cat tools/flux/go.mod tools/flux/go.sum | cksum))
FLUX_MODULES := $(foreach name,source kustomize helm,github.com/fluxcd/$(name)-controller)

.PHONY: tools-flux
tools: tools-flux

## tools-flux: build Flux's controllers alone
tools-flux: $(call stamp,flux,controllers-$(FLUX_SUM))

$(TOOLS_DIR)/stamps/flux.controllers-$(FLUX_SUM):
	@mkdir -p $(TOOLS_DIR)/flux/crds
	go -C tools/flux build -ldflags '-s -w' -o $(TOOLS_DIR)/flux/ $(FLUX_MODULES)
	for folder in $$(go -C tools/flux list -m -f '{{.Dir}}' $(FLUX_MODULES)); do \
		install -m 644 "$$folder"/config/crd/bases/*.yaml $(TOOLS_DIR)/flux/crds/ || exit; \
	done
	@$(restamp)
