// Package appset works out the Applications of an Argo CD ApplicationSet.
// It follows Argo CD's applicationset/generators and applicationset/utils, which cannot be imported.
package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/render/source"
)

// Spec is an ApplicationSet's spec.
type Spec struct {
	GoTemplate        bool             `json:"goTemplate"`
	GoTemplateOptions []string         `json:"goTemplateOptions"`
	Generators        []map[string]any `json:"generators"`
	Template          map[string]any   `json:"template"`
	TemplatePatch     string           `json:"templatePatch"`
}

// Environment is what generators read.
type Environment struct {
	Repository func(url, revision string) (*source.Tree, error)
	// Clusters lists Argo CD's cluster Secrets.
	Clusters func() []Cluster
	// Funcs replace the template functions whose results differ between runs.
	Funcs map[string]any
}

// UnsupportedError names a generator that asks a live service.
type UnsupportedError struct{ Generator string }

func (e *UnsupportedError) Error() string {
	return "it asks a service that willrun does not call"
}

// parameters fill the template once.
type parameters = map[string]any

type generation struct {
	Spec
	Environment
}

// Applications returns the metadata and spec of each Application that one of the generators yields.
func (s Spec) Applications(generator map[string]any, environment Environment) ([]map[string]any, error) {
	g := generation{s, environment}
	sets, err := g.generate(generator)
	if err != nil {
		return nil, err
	}
	template := s.Template
	if own, ok := body(generator)["template"].(map[string]any); ok {
		template = loader.MergeMaps(template, withoutEmpty(own))
	}
	var applications []map[string]any
	for _, set := range sets {
		application, err := g.fillMap(template, set)
		if err == nil && s.TemplatePatch != "" {
			application, err = g.patch(application, set)
		}
		if err != nil {
			return nil, err
		}
		applications = append(applications, application)
	}
	return applications, nil
}

// kindOf returns a generator's one key beside its selector.
func kindOf(generator map[string]any) string {
	for _, key := range slices.Sorted(maps.Keys(generator)) {
		if key != "selector" {
			return key
		}
	}
	return ""
}

func body(generator map[string]any) map[string]any {
	content, _ := generator[kindOf(generator)].(map[string]any)
	return content
}

// withoutEmpty drops the blanks that the CRD makes users write into a generator's own template.
func withoutEmpty(template map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range template {
		if nested, ok := value.(map[string]any); ok {
			kept[key] = withoutEmpty(nested)
		} else if value != nil && value != "" {
			kept[key] = value
		}
	}
	return kept
}

func (g generation) generate(generator map[string]any) ([]parameters, error) {
	var sets []parameters
	var err error
	switch kind := kindOf(generator); kind {
	case "list":
		sets, err = run(generator, g.list)
	case "git":
		sets, err = run(generator, g.git)
	case "clusters":
		sets, err = run(generator, g.clusters)
	case "matrix":
		sets, err = run(generator, g.matrix)
	case "merge":
		sets, err = run(generator, g.merge)
	case "scmProvider", "pullRequest", "clusterDecisionResource", "plugin":
		return nil, &UnsupportedError{kind}
	default:
		return nil, fmt.Errorf("%q is no kind of generator", kind)
	}
	if err != nil || generator["selector"] == nil {
		return sets, err
	}
	var selector metav1.LabelSelector
	if err := convert(generator["selector"], &selector); err != nil {
		return nil, fmt.Errorf("selector: %w", err)
	}
	return slices.DeleteFunc(sets, func(set parameters) bool { return !selects(selector, flatten(set)) }), nil
}

// run decodes a generator's settings for the function that implements it.
func run[T any](generator map[string]any, generate func(T) ([]parameters, error)) ([]parameters, error) {
	var settings T
	if err := convert(generator[kindOf(generator)], &settings); err != nil {
		return nil, fmt.Errorf("%s generator: %w", kindOf(generator), err)
	}
	return generate(settings)
}

func convert(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	err = json.Unmarshal(data, into)
	if mismatch := (*json.UnmarshalTypeError)(nil); errors.As(err, &mismatch) {
		return fmt.Errorf("%s cannot be of type %s", mismatch.Field, mismatch.Value)
	}
	return err
}

// selects matches by hand because Argo CD allows values, such as URLs, that are no valid labels.
func selects(selector metav1.LabelSelector, set labels.Set) bool {
	for key, wanted := range selector.MatchLabels {
		if !set.Has(key) || set[key] != wanted {
			return false
		}
	}
	return !slices.ContainsFunc(selector.MatchExpressions, func(rule metav1.LabelSelectorRequirement) bool {
		listed := set.Has(rule.Key) && slices.Contains(rule.Values, set[rule.Key])
		return !map[metav1.LabelSelectorOperator]bool{
			metav1.LabelSelectorOpIn: listed, metav1.LabelSelectorOpNotIn: !listed,
			metav1.LabelSelectorOpExists: set.Has(rule.Key), metav1.LabelSelectorOpDoesNotExist: !set.Has(rule.Key),
		}[rule.Operator]
	})
}

// flatten gives each leaf as text under its dotted path.
func flatten(set parameters) map[string]string {
	flat := map[string]string{}
	var add func(path string, value any)
	add = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				add(path+"."+key, child)
			}
		case []any:
			for i, child := range value {
				add(fmt.Sprintf("%s.%d", path, i), child)
			}
		default:
			flat[path] = fmt.Sprint(value)
		}
	}
	for key, value := range set {
		add(key, value)
	}
	return flat
}

func (g generation) patch(application map[string]any, set parameters) (map[string]any, error) {
	text, err := g.fillText(g.TemplatePatch, set)
	if err != nil {
		return nil, fmt.Errorf("templatePatch: %w", err)
	}
	var patch map[string]any
	if yaml.Unmarshal([]byte(text), &patch) != nil {
		return nil, errors.New("templatePatch does not give a YAML mapping")
	}
	// Argo CD does not let a patch move an Application to another project.
	if spec, has := patch["spec"].(map[string]any); has {
		delete(spec, "project")
	}
	return strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(application, patch, noMergeKeys{})
}

// noMergeKeys is an Application's patch schema as far as a render goes: maps merge, and lists are replaced.
type noMergeKeys struct{}

func (s noMergeKeys) LookupPatchMetadataForStruct(string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return s, strategicpatch.PatchMeta{}, nil
}

func (s noMergeKeys) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return s.LookupPatchMetadataForStruct(key)
}

func (noMergeKeys) Name() string { return "Application" }
