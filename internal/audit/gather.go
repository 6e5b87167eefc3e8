package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
	"github.com/willrun/willrun/internal/policy/gatekeeper/reads"
	"github.com/willrun/willrun/internal/policy/kyverno"
)

var (
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	nodeKind       = schema.GroupKind{Kind: "Node"}
	podKind        = schema.GroupKind{Kind: "Pod"}
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	policyKind     = schema.GroupKind{Group: registrationv1.GroupName, Kind: "ValidatingAdmissionPolicy"}
	bindingKind    = schema.GroupKind{Group: registrationv1.GroupName, Kind: "ValidatingAdmissionPolicyBinding"}
	// The webhook tells which namespace Gatekeeper reads its Config from.
	webhookKind = schema.GroupKind{Group: registrationv1.GroupName, Kind: "ValidatingWebhookConfiguration"}
)

// What is kept of the kinds that are many or large, and serve only as background.
var backgroundReads = map[schema.GroupKind]*reads.Tree{
	nodeKind: reads.Paths("apiVersion", "kind", "metadata.name", "status.nodeInfo.kubeletVersion"),
	definitionKind: reads.Paths("apiVersion", "kind", "metadata.name", "spec.group", "spec.names", "spec.scope", "spec.versions.*.name",
		"spec.versions.*.served"),
}

// clusterState is what is held in memory while the objects pass.
type clusterState struct {
	// cluster holds namespaces, admission policies and their parameters.
	cluster      *cluster.Cluster
	surroundings surroundings.Surroundings
	policies     []*manifest.Object
	checkers     []checker
	findings     []finding.Finding
	gaps         []finding.Gap
	notes        []string
}

func gather(ctx context.Context, source Source, options Options) (*clusterState, error) {
	k := &clusterState{cluster: cluster.New("")}
	k.surroundings.SetScrubber(k.cluster, options.Scrubber)
	if err := k.readPolicies(ctx, source); err != nil {
		return nil, err
	}
	description := source.Describe()
	k.cluster.Version = cmp.Or(options.Version, description.Version)
	k.cluster.Unlisted = func(kind schema.GroupKind, _ string) string { return description.Unlisted(kind) }
	engine, err := k.loadGatekeeper(ctx, options)
	if err != nil {
		return nil, err
	}
	auditor, admission := engine.Auditor(), newAdmissionPolicies(k.cluster, &k.surroundings, engine, description.Redacted)
	background := admission.background()
	if kyverno.HasPolicies(k.cluster) {
		background = append(background, definitionKind)
	}
	if k.cluster.Version == nil && (options.PodSecurity != "" || len(admission.bound) > 0) {
		background = append(background, nodeKind)
	}
	if err := k.readBackground(ctx, source, auditor, background, admission.parameterKinds()); err != nil {
		return nil, err
	}
	if notes := k.cluster.FillIn(); options.PodSecurity != "" {
		k.notes = notes
	}
	if len(auditor.Constraints()) > 0 {
		k.checkers, k.gaps = append(k.checkers, newConstraints(auditor)), append(k.gaps, auditor.Gaps()...)
	}
	if len(admission.bound) > 0 {
		k.checkers, k.gaps = append(k.checkers, admission), append(k.gaps, admission.gaps...)
	}
	policies, err := k.loadKyverno(ctx, source, options.Kyverno)
	if err != nil {
		return nil, err
	} else if policies != nil {
		k.checkers = append(k.checkers, policies)
	}
	if options.PodSecurity != "" {
		levels, err := newPodSecurity(options.PodSecurity, k.cluster.Version)
		if err != nil {
			return nil, err
		}
		k.checkers = append(k.checkers, levels)
	}
	return k, nil
}

func (k *clusterState) readPolicies(ctx context.Context, source Source) error {
	wanted := func(kind schema.GroupKind) bool {
		builtIn := []schema.GroupKind{namespaceKind, policyKind, bindingKind, webhookKind}
		return gatekeeper.Owns(kind) || kyverno.Owns(kind) || slices.Contains(builtIn, kind)
	}
	return source.Each(ctx, wanted, func(object *manifest.Object) error {
		if !gatekeeper.Owns(object.GVK.GroupKind()) {
			return k.cluster.Add(object)
		}
		if object.Name == "" {
			return fmt.Errorf("%s: the %s has no metadata.name", object.Source, object.GVK.Kind)
		}
		k.policies = append(k.policies, object)
		return nil
	})
}

func (k *clusterState) loadGatekeeper(ctx context.Context, options Options) (*gatekeeper.Engine, error) {
	policies := k.policies
	if k.policies = nil; len(options.Assignments) > 0 {
		resolved, err := azure.Resolve(ctx, options.Assignments, policies, options.Azure)
		if err != nil {
			return nil, err
		}
		policies = slices.DeleteFunc(policies, func(object *manifest.Object) bool { return slices.Contains(resolved.Replaced, object) })
		policies, k.findings, k.gaps = append(policies, resolved.Objects...), resolved.Findings, resolved.Gaps
	}
	// The engine gets copies, since the cluster may change while it is in use.
	namespaces := map[string]*corev1.Namespace{}
	for _, namespace := range cluster.List[corev1.Namespace](k.cluster, "") {
		namespaces[namespace.Name] = namespace
		options.Scrubber.Public(namespace.Name)
	}
	var webhooks []*unstructured.Unstructured
	for _, configuration := range k.cluster.List(webhookKind, "") {
		content, err := kube.ToUnstructured(configuration)
		if err != nil {
			return nil, err
		}
		webhooks = append(webhooks, content)
	}
	complete := k.cluster.Unlisted(namespaceKind, "") == ""
	engine := gatekeeper.New(gatekeeper.Cluster{
		Scrubber: options.Scrubber,
		Namespace: func(name string) *corev1.Namespace {
			if namespaces[name] == nil && complete {
				return &corev1.Namespace{
					ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}},
				}
			}
			return namespaces[name]
		},
		List: func(kind schema.GroupKind) ([]*unstructured.Unstructured, bool) { return webhooks, kind == webhookKind },
	})
	for _, object := range policies {
		content, err := object.Unstructured()
		if err != nil {
			return nil, err
		}
		options.Scrubber.PublicNames(object.JSON)
		engine.Put(content)
	}
	return engine, nil
}

// readBackground reads Gatekeeper's inventory, the parameters of admission policies, and a little of other kinds.
func (k *clusterState) readBackground(
	ctx context.Context, source Source, auditor *gatekeeper.Auditor, background, parameters []schema.GroupKind,
) error {
	wanted := slices.Concat(auditor.SyncedKinds(), background, parameters)
	visit := func(object *manifest.Object) error {
		kind := object.GVK.GroupKind()
		if slices.Contains(auditor.SyncedKinds(), kind) {
			if err := auditor.Sync(object); err != nil {
				return err
			}
		}
		switch {
		case slices.Contains(parameters, kind):
			return k.cluster.Add(object)
		case slices.Contains(background, kind):
			pruned := manifest.Document{JSON: backgroundReads[kind].Prune(nil, object.JSON), Source: object.Source}
			return k.cluster.Add(&manifest.Object{Document: pruned, GVK: object.GVK, Name: object.Name})
		}
		return nil
	}
	if len(wanted) > 0 {
		if err := source.Each(ctx, func(kind schema.GroupKind) bool { return slices.Contains(wanted, kind) }, visit); err != nil {
			return err
		}
	}
	description := source.Describe()
	return auditor.Ready(func(kind schema.GroupKind) bool { return description.Unlisted(kind) == "" }, description.Redacted)
}

// report starts the report with all but the violations.
func (k *clusterState) report(description Description, audited func(schema.GroupKind) bool) *Report {
	report := &Report{
		Cluster: description.Name, Findings: k.findings,
		Gaps:    slices.Concat(description.Gaps, k.gaps),
		Notes:   slices.Concat(description.Notes, k.notes),
		partial: finding.HasBlocking(description.Gaps),
	}
	for _, c := range k.checkers {
		report.Constraints = append(report.Constraints, c.constraints()...)
	}
	for _, c := range report.Constraints {
		k.surroundings.Scrubber.Public(report.Cluster, c.Kind, c.Name, c.Binding)
	}
	if description.Dump {
		report.Gaps = append(report.Gaps, leftOut(description, k.cluster.Version, audited)...)
	}
	if description.Dump && len(report.Constraints) == 0 {
		report.Gaps = append(report.Gaps, finding.Gap{
			Code: finding.NotRead, Subject: finding.Object{Kind: finding.ClusterKind},
			What: "the cluster's policies", Why: leftOutOfDump, Blocking: true,
		})
	}
	return report
}

const leftOutOfDump = "the dump holds none, and may just have left them out"

// leftOut names the built-in kinds that policies match and a dump lacks.
func leftOut(description Description, release *version.Version, audited func(schema.GroupKind) bool) []finding.Gap {
	const mostNamed = 8
	var kinds []string
	for _, api := range kube.DefaultAPIs(release) {
		if description.Unlisted(api.GroupKind()) != "" && audited(api.GroupKind()) {
			kinds = append(kinds, api.Kind)
		}
	}
	if kinds = slices.Compact(slices.Sorted(slices.Values(kinds))); len(kinds) == 0 {
		return nil
	}
	if more := len(kinds) - mostNamed; more > 1 {
		kinds = append(kinds[:mostNamed], fmt.Sprintf("and %d more kinds", more))
	}
	return []finding.Gap{{
		Code: finding.NotRead, Subject: finding.ResourcesNamed(kinds...),
		What: strings.Join(kinds, ", "), Why: leftOutOfDump,
	}}
}

// HidesViolations reports whether an audit may miss violations if it cannot read a kind that it wants.
func HidesViolations(kind schema.GroupKind) bool {
	return kind != webhookKind && kind != definitionKind
}
