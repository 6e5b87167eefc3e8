# Argo CD's servers, their CRDs, and the kustomize program that they run. They need `replace` lines, so they have a module
# of their own. Its other versions are the product's, so that the two share a build cache.

ARGOCD_SUM := $(firstword $(shell cat tools/argocd/go.mod tools/argocd/go.sum tools/argocd/*.go | cksum))
ARGOCD_MODULE := github.com/argoproj/argo-cd/v3

.PHONY: tools-argocd
tools: tools-argocd

## tools-argocd: build Argo CD alone
tools-argocd: $(call stamp,argocd,servers-$(ARGOCD_SUM))

$(TOOLS_DIR)/stamps/argocd.servers-$(ARGOCD_SUM):
	@mkdir -p $(TOOLS_DIR)/argocd/crds
	go -C tools/argocd build -ldflags '-s -w' -o $(TOOLS_DIR)/argocd/argocd .
	go -C tools/argocd build -ldflags '-s -w' -o $(TOOLS_DIR)/argocd/kustomize sigs.k8s.io/kustomize/kustomize/v5
	folder=$$(go -C tools/argocd list -m -f '{{.Dir}}' $(ARGOCD_MODULE)) && \
		install -m 755 "$$folder/hack/git-verify-wrapper.sh" $(TOOLS_DIR)/argocd/ && \
		install -m 644 "$$folder"/manifests/crds/*-crd.yaml $(TOOLS_DIR)/argocd/crds/
	@$(restamp)
