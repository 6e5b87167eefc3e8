package gatekeeper

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
	configv1alpha1 "github.com/open-policy-agent/gatekeeper/v3/apis/config/v1alpha1"
	expansionapi "github.com/open-policy-agent/gatekeeper/v3/apis/expansion/unversioned"
	syncsetv1alpha1 "github.com/open-policy-agent/gatekeeper/v3/apis/syncset/v1alpha1"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/controller/config/process"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/expansion"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/mutation"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/mutators"
	mutationschema "github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/schema"
	mutationtypes "github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

const (
	defaultNamespace = "gatekeeper-system"
	configName       = "config"
)

// settings is all of Gatekeeper's configuration but templates and constraints.
type settings struct {
	excluder  *process.Excluder
	synced    []schema.GroupVersionKind
	mutation  *mutation.System
	mutates   bool
	expansion *expansion.System
	// expanded are the kinds that ExpansionTemplates apply to.
	expanded map[schema.GroupKind]bool
	// external are the mutators that ask a provider. They are left out of mutation.
	external []mutationtypes.Mutator
	// gaps name the objects that could not be loaded.
	gaps []finding.Gap
}

func (e *Engine) currentSettings() *settings {
	if e.settings != nil {
		return e.settings
	}
	s := &settings{excluder: process.New(), expanded: map[schema.GroupKind]bool{}}
	// The id of a mutation shows in errors, which must be the same on every run.
	s.mutation = mutation.NewSystem(mutation.SystemOpts{NewUUID: func() uuid.UUID { return uuid.Nil }})
	s.expansion = expansion.NewSystem(s.mutation)
	for _, id := range slices.SortedFunc(maps.Keys(e.others), compareIdentities) {
		if id.group == configGroup && (id.name != configName || id.namespace != e.namespace()) {
			why := fmt.Sprintf("Gatekeeper reads only the Config %s/%s", e.namespace(), configName)
			s.gaps = append(s.gaps, id.gap(id.namespace+"/"+id.name, why))
		} else if id.group == expansionGroup && !e.knownServer().expands() {
			why := "the cluster's Gatekeeper does not expand workloads; --enable-generator-resource-expansion turns that on"
			s.gaps = append(s.gaps, id.gap(id.name, why))
		} else if err := s.add(e.others[id]); err != nil {
			s.gaps = append(s.gaps, id.gap(id.name, "it cannot be loaded: "+prose.OneLine(err.Error())))
		}
	}
	e.settings = s
	return s
}

func (s *settings) add(object *unstructured.Unstructured) (err error) {
	defer recoverInto(&err)
	switch object.GroupVersionKind().Group {
	case configGroup:
		var config configv1alpha1.Config
		err = kube.ConvertJSON(object.Object, &config)
		s.excluder.Add(config.Spec.Match)
		for _, entry := range config.Spec.Sync.SyncOnly {
			s.synced = append(s.synced, entry.ToGroupVersionKind())
		}
	case syncSetGroup:
		var set syncsetv1alpha1.SyncSet
		err = kube.ConvertJSON(object.Object, &set)
		for _, entry := range set.Spec.GVKs {
			s.synced = append(s.synced, entry.ToGroupVersionKind())
		}
	case expansionGroup:
		return s.addExpansion(object)
	case mutationGroup:
		return s.addMutator(object)
	}
	return err
}

func (s *settings) addExpansion(object *unstructured.Unstructured) error {
	var expander expansionapi.ExpansionTemplate
	if err := kube.ConvertJSON(object.Object, &expander); err != nil {
		return err
	}
	for _, applyTo := range expander.Spec.ApplyTo {
		for _, kind := range applyTo.Flatten() {
			s.expanded[kind.GroupKind()] = true
		}
	}
	return s.expansion.UpsertTemplate(&expander)
}

func (s *settings) addMutator(object *unstructured.Unstructured) error {
	mutator, err := newMutator(object)
	if err != nil {
		return err
	}
	s.mutates = true
	if provider, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "parameters", "assign", "externalData"); provider != nil {
		s.external = append(s.external, mutator)
		return nil
	}
	if err = s.mutation.Upsert(mutator); errors.As(err, &mutationschema.ErrConflictingSchema{}) {
		return errors.New("another mutator disagrees about the type of its location, so Gatekeeper applies neither")
	}
	return err
}

// newMutator decodes into the unversioned types, which have the fields of every served version.
func newMutator(object *unstructured.Unstructured) (mutationtypes.Mutator, error) {
	object = withMutatorDefaults(object)
	switch object.GetKind() {
	case "Assign":
		return buildMutator(object, mutators.MutatorForAssign)
	case "AssignMetadata":
		return buildMutator(object, mutators.MutatorForAssignMetadata)
	case "ModifySet":
		return buildMutator(object, mutators.MutatorForModifySet)
	case "AssignImage":
		return buildMutator(object, mutators.MutatorForAssignImage)
	}
	return nil, fmt.Errorf("%s is no kind of mutator", object.GetKind())
}

// withMutatorDefaults fills in what the mutators' CustomResourceDefinitions do.
func withMutatorDefaults(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	fill := func(defaults map[string]any, path ...string) {
		found, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		for name, value := range defaults {
			if fields, isMap := found.(map[string]any); isMap && fields[name] == nil {
				fields[name] = value
			}
		}
	}
	if object.GetKind() == "ModifySet" {
		fill(map[string]any{"operation": "merge"}, "spec", "parameters")
	}
	fill(map[string]any{"dataSource": "ValueAtLocation", "failurePolicy": "Fail"}, "spec", "parameters", "assign", "externalData")
	return object
}

func buildMutator[T any, M mutationtypes.Mutator](
	object *unstructured.Unstructured, build func(*T) (M, error),
) (mutationtypes.Mutator, error) {
	typed := new(T)
	if err := kube.ConvertJSON(object.Object, typed); err != nil {
		return nil, err
	}
	return build(typed)
}

func (s *settings) excludes(from process.Process, object *unstructured.Unstructured) bool {
	excluded, _ := s.excluder.IsNamespaceExcluded(from, object) // It has no way to fail.
	return excluded
}

func (id identity) gap(shownName, why string) finding.Gap {
	subject := finding.Object{Kind: id.kind, Namespace: id.namespace, Name: id.name}
	return finding.Gap{Code: finding.PolicyNotEvaluated, Subject: subject, What: "Gatekeeper " + id.kind + " " + shownName, Why: why}
}
