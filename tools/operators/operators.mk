# The operators that `make profiles-check` runs, and their CRDs. They are not part of `make tools`.
# The module's `replace` lines hold libraries at the product's versions, so that the two share a build cache.

OPERATORS_SUM := $(firstword $(shell cat tools/operators/go.mod tools/operators/go.sum tools/operators/*/*.go | cksum))
OPERATORS := prometheus-operator cert-manager cloudnative-pg

module_prometheus-operator := github.com/prometheus-operator/prometheus-operator
module_cert-manager := github.com/cert-manager/cert-manager
module_cloudnative-pg := github.com/cloudnative-pg/cloudnative-pg

package_prometheus-operator := $(module_prometheus-operator)/cmd/operator
package_cert-manager := ./cert-manager
package_cloudnative-pg := $(module_cloudnative-pg)/cmd/manager

crds_prometheus-operator := example/prometheus-operator-crd
crds_cert-manager := deploy/crds
crds_cloudnative-pg := config/crd/bases

.PHONY: tools-operators profiles-check

## tools-operators: build the operators alone
tools-operators: $(foreach name,$(OPERATORS),$(call stamp,$(name),operator-$(OPERATORS_SUM)))

$(TOOLS_DIR)/stamps/%.operator-$(OPERATORS_SUM):
	rm -rf $(TOOLS_DIR)/$* && mkdir -p $(TOOLS_DIR)/$*/crds
	go -C tools/operators build -ldflags '-s -w' -o $(TOOLS_DIR)/$*/operator $(package_$*)
	install -m 644 "$$(go -C tools/operators list -m -f '{{.Dir}}' $(module_$*))"/$(crds_$*)/*.yaml $(TOOLS_DIR)/$*/crds/
	@$(restamp)

## profiles-check: hold the profiles that PROFILES matches against their real operators
PROFILES ?= .
profiles-check: tools tools-operators
	go test ./internal/testenv/operators -run 'TestOperators/$(PROFILES)' -v -count 1 -timeout 30m -operators
