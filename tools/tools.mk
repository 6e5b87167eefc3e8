# Programs that the tests and the linter need, built from source into .tools/.
#
# A stamp names the content of tools/go.mod and tools/go.sum, not their age: a fresh checkout
# beside a restored .tools/ builds nothing, and a changed version rebuilds everything.

TOOLS_DIR := $(CURDIR)/.tools
TOOLS_SUM := $(firstword $(shell cat tools/go.mod tools/go.sum | cksum))
TOOLS_SERVERS := etcd kube-apiserver kube-controller-manager kube-scheduler gatekeeper gator

# The kubelet is of use only on Linux.
ifeq ($(shell uname -s),Linux)
TOOLS_SERVERS += kubelet
endif

# Kyverno needs a `replace` line that would break the servers, so its CLI has a module and a stamp of its own.
KYVERNO_SUM := $(firstword $(shell cat tools/kyverno/go.mod tools/kyverno/go.sum | cksum))
KYVERNO_VERSION := $(shell awk '$$1 == "github.com/kyverno/kyverno" { print $$2 }' tools/kyverno/go.mod)

# Helm 4, at the version that the product links, Helm 3 and kubectl.
HELM_SUM := $(firstword $(shell cat tools/helm/go.mod tools/helm/go.sum | cksum))
package_helm := helm.sh/helm/v4/cmd/helm
package_helm3 := helm.sh/helm/v3/cmd/helm
package_kubectl := ./kubectl

GOLANGCI_LINT_VERSION := v2.12.2
GOLANGCI_LINT := $(TOOLS_DIR)/golangci-lint

tool_version = $(shell awk '$$1 == "$(1)" { print $$2 }' tools/go.mod)
GATEKEEPER_MODULE := github.com/open-policy-agent/gatekeeper/v3

package_etcd := go.etcd.io/etcd/server/v3
package_kube-apiserver := k8s.io/kubernetes/cmd/kube-apiserver
package_kube-controller-manager := k8s.io/kubernetes/cmd/kube-controller-manager
package_kube-scheduler := k8s.io/kubernetes/cmd/kube-scheduler
package_kubelet := k8s.io/kubernetes/cmd/kubelet
package_kube-bench := github.com/aquasecurity/kube-bench
package_gatekeeper := $(GATEKEEPER_MODULE)
package_gator := $(GATEKEEPER_MODULE)/cmd/gator

# Kubernetes' own build sets these; without them the servers call themselves v0.0.0-master.
KUBERNETES_VERSION := $(call tool_version,k8s.io/kubernetes)
TOOLS_LDFLAGS := -s -w \
	-X k8s.io/component-base/version.gitVersion=$(KUBERNETES_VERSION) \
	-X k8s.io/component-base/version.gitMajor=1 \
	-X k8s.io/component-base/version.gitMinor=$(word 2,$(subst ., ,$(KUBERNETES_VERSION)))

# $(call stamp,NAME,VERSION) is the stamp that says .tools/NAME is current. It is forgotten if the file is gone.
stamp = $(if $(wildcard $(TOOLS_DIR)/$(1)),,$(shell rm -f $(TOOLS_DIR)/stamps/$(1).*))$(TOOLS_DIR)/stamps/$(1).$(2)
restamp = mkdir -p $(@D) && rm -f $(basename $@).* && touch $@

.PHONY: tools tools-kyverno tools-lint

## tools: build the control plane, Gatekeeper, gator and Kyverno's CLI for the tests
tools: tools-kyverno $(foreach name,$(TOOLS_SERVERS) gatekeeper.yaml,$(call stamp,$(name),$(TOOLS_SUM)))

## tools-kyverno: build Kyverno's CLI alone
tools-kyverno: $(call stamp,kyverno,cli-$(KYVERNO_SUM))

## tools-helm: build Helm 4, Helm 3 and kubectl alone
.PHONY: tools-helm
tools: tools-helm
tools-helm: $(foreach name,helm helm3 kubectl,$(call stamp,$(name),client-$(HELM_SUM)))

$(TOOLS_DIR)/stamps/%.client-$(HELM_SUM):
	go -C tools/helm build -ldflags '-s -w' -o $(TOOLS_DIR)/$* $(package_$*)
	@$(restamp)

## tools-lint: build golangci-lint
tools-lint: $(call stamp,golangci-lint,$(subst .,-,$(GOLANGCI_LINT_VERSION)))

## tools-stories: build kube-bench, and copy its benchmarks
.PHONY: tools-stories
tools-stories: $(foreach name,kube-bench kube-bench-cfg,$(call stamp,$(name),$(TOOLS_SUM)))

$(TOOLS_DIR)/stamps/kube-bench-cfg.$(TOOLS_SUM):
	go -C tools mod download $(package_kube-bench)
	rm -rf $(TOOLS_DIR)/kube-bench-cfg && mkdir -p $(TOOLS_DIR)
	cp -R --no-preserve=mode "$$(go -C tools list -m -f '{{.Dir}}' $(package_kube-bench))/cfg" $(TOOLS_DIR)/kube-bench-cfg
	@$(restamp)

$(TOOLS_DIR)/stamps/gatekeeper.yaml.$(TOOLS_SUM):
	@mkdir -p $(TOOLS_DIR)
	go -C tools mod download $(GATEKEEPER_MODULE)
	install -m 644 "$$(go -C tools list -m -f '{{.Dir}}' $(GATEKEEPER_MODULE))/deploy/gatekeeper.yaml" $(TOOLS_DIR)/gatekeeper.yaml
	@$(restamp)

$(TOOLS_DIR)/stamps/kyverno.cli-$(KYVERNO_SUM):
	go -C tools/kyverno build -ldflags '-s -w -X github.com/kyverno/kyverno/pkg/version.BuildVersion=$(KYVERNO_VERSION)' \
		-o $(TOOLS_DIR)/kyverno github.com/kyverno/kyverno/cmd/cli/kubectl-kyverno
	@$(restamp)

$(TOOLS_DIR)/stamps/%.$(TOOLS_SUM):
	go -C tools build -ldflags '$(TOOLS_LDFLAGS)' -o $(TOOLS_DIR)/$* $(package_$*)
	@$(restamp)

$(TOOLS_DIR)/stamps/golangci-lint.$(subst .,-,$(GOLANGCI_LINT_VERSION)):
	GOBIN=$(TOOLS_DIR) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	@$(restamp)

# The matcher with which internal/netpol is compared.
NETPOL_SUM := $(firstword $(shell cat tools/netpol/go.mod tools/netpol/go.sum tools/netpol/main.go | cksum))

## tools-netpol: build the reference for NetworkPolicy alone
.PHONY: tools-netpol
tools: tools-netpol
tools-netpol: $(call stamp,netpol-reference,netpol-$(NETPOL_SUM))

$(TOOLS_DIR)/stamps/netpol-reference.netpol-$(NETPOL_SUM):
	go -C tools/netpol build -ldflags '-s -w' -o $(TOOLS_DIR)/netpol-reference .
	@$(restamp)
