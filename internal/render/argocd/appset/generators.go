package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

type listGenerator struct {
	Elements     []parameters `json:"elements"`
	ElementsYAML string       `json:"elementsYaml"`
}

func (g generation) list(settings listGenerator) ([]parameters, error) {
	var sets []parameters
	for _, element := range settings.Elements {
		for _, key := range slices.Sorted(maps.Keys(element)) {
			if _, isText := element[key].(string); !isText && key != "values" && !g.GoTemplate {
				return nil, fmt.Errorf("list generator: %s must be a string, unless goTemplate is set", key)
			}
		}
		if err := g.checkListValues(element); err != nil {
			return nil, err
		}
		sets = append(sets, g.inStyle(element))
	}
	var more []parameters
	if yaml.Unmarshal([]byte(settings.ElementsYAML), &more) != nil {
		return nil, errors.New("list generator: elementsYaml is not a YAML list of mappings")
	}
	return append(sets, more...), nil
}

func (g generation) checkListValues(element parameters) error {
	var typed struct {
		Values map[string]string `json:"values"`
	}
	if !g.GoTemplate && convert(element, &typed) != nil {
		return errors.New("list generator: values must be a mapping of strings, unless goTemplate is set")
	}
	return nil
}

// The cluster that Argo CD itself runs in needs no Secret.
const (
	InClusterName   = "in-cluster"
	InClusterServer = "https://kubernetes.default.svc"
)

// Cluster is what a cluster Secret tells.
type Cluster struct {
	Name, Server, Project string
	Labels, Annotations   map[string]string
	// Namespaces are those that Argo CD is limited to there.
	Namespaces []string
	// Unread means that its name or its server is not known, and is a stand-in.
	Unread bool
	// Hidden is the key of an annotation that is needed, and whose value is not known.
	Hidden string
}

// HiddenError says that a generator has selected a cluster with a Hidden annotation.
type HiddenError struct{ Cluster, Key string }

func (e *HiddenError) Error() string {
	return "the annotation " + e.Key + " of cluster " + e.Cluster + " is not known"
}

type clustersGenerator struct {
	Selector metav1.LabelSelector `json:"selector"`
	Values   map[string]any       `json:"values"`
	FlatList bool                 `json:"flatList"`
}

func (g generation) clusters(settings clustersGenerator) ([]parameters, error) {
	clusters := slices.DeleteFunc(g.Clusters(), func(cluster Cluster) bool { return !selects(settings.Selector, cluster.Labels) })
	selective := len(settings.Selector.MatchLabels)+len(settings.Selector.MatchExpressions) > 0
	if !selective && !slices.ContainsFunc(clusters, func(cluster Cluster) bool { return cluster.Server == InClusterServer }) {
		clusters = append(clusters, Cluster{Name: InClusterName, Server: InClusterServer})
	}
	var sets []parameters
	for _, cluster := range clusters {
		if cluster.Hidden != "" {
			return nil, &HiddenError{cluster.Name, cluster.Hidden}
		}
		var metadata map[string]any
		if err := convert(metav1.ObjectMeta{Labels: cluster.Labels, Annotations: cluster.Annotations}, &metadata); err != nil {
			return nil, err
		}
		set := g.inStyle(parameters{
			"name": cluster.Name, "nameNormalized": normalize(cluster.Name), "server": cluster.Server,
			"project": cluster.Project, "metadata": metadata,
		})
		if err := g.addValues(set, settings.Values); err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	if settings.FlatList {
		return []parameters{{"clusters": sets}}, nil
	}
	return sets, nil
}

type combiningGenerator struct {
	Generators []map[string]any `json:"generators"`
	MergeKeys  []string         `json:"mergeKeys"`
}

// matrix gives the product of two generators, of which the second may use the first's parameters.
func (g generation) matrix(settings combiningGenerator) ([]parameters, error) {
	if len(settings.Generators) != 2 {
		return nil, fmt.Errorf("a matrix takes two generators, not %d", len(settings.Generators))
	}
	firsts, err := g.generate(settings.Generators[0])
	if err != nil {
		return nil, err
	}
	var sets []parameters
	for _, first := range firsts {
		generator, err := g.fillGenerator(settings.Generators[1], first)
		if err != nil {
			return nil, err
		}
		seconds, err := g.generate(generator)
		if err != nil {
			return nil, err
		}
		for _, second := range seconds {
			if name := conflict(first, second); name != "" && !g.GoTemplate {
				return nil, fmt.Errorf("both generators of a matrix give the parameter %s, with different values", name)
			}
			sets = append(sets, loader.MergeMaps(second, first))
		}
	}
	return sets, nil
}

// fillGenerator fills a generator with another's parameters. Its values may also use its own parameters, which it
// does not have yet, so one that cannot be filled is left for later.
func (g generation) fillGenerator(generator map[string]any, set parameters) (map[string]any, error) {
	settings := maps.Clone(body(generator))
	values, _ := settings["values"].(map[string]any)
	delete(settings, "values")
	filled, err := g.fillMap(map[string]any{kindOf(generator): settings, "selector": generator["selector"]}, set)
	if err != nil || values == nil {
		return filled, err
	}
	strict := g
	strict.GoTemplateOptions = []string{"missingkey=error"}
	values = maps.Clone(values)
	for name, value := range values {
		if value, err := strict.fill(value, set); err == nil {
			values[name] = value
		}
	}
	if settings := body(filled); settings != nil {
		settings["values"] = values
	}
	return filled, nil
}

func conflict(a, b parameters) string {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if other, shared := b[name]; shared && fmt.Sprint(other) != fmt.Sprint(a[name]) {
			return name
		}
	}
	return ""
}

// merge lays the later generators' parameters over those of the first that have the same merge keys.
func (g generation) merge(settings combiningGenerator) ([]parameters, error) {
	if len(settings.Generators) < 2 || len(settings.MergeKeys) == 0 {
		return nil, errors.New("a merge takes mergeKeys and at least two generators")
	}
	var merged []parameters
	var positions map[string]int
	for i, generator := range settings.Generators {
		sets, err := g.generate(generator)
		if err != nil {
			return nil, err
		}
		own, err := indexBy(settings.MergeKeys, sets)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			merged, positions = sets, own
			continue
		}
		for key, position := range own {
			if base, found := positions[key]; found {
				merged[base] = loader.MergeMaps(merged[base], sets[position])
			}
		}
	}
	return merged, nil
}

func indexBy(mergeKeys []string, sets []parameters) (map[string]int, error) {
	positions := map[string]int{}
	for position, set := range sets {
		var values []any
		for _, name := range mergeKeys {
			values = append(values, set[name])
		}
		key, err := json.Marshal(values)
		if err != nil {
			return nil, err
		}
		if _, taken := positions[string(key)]; taken {
			return nil, fmt.Errorf("a generator in a merge gives the mergeKeys %s twice", key)
		}
		positions[string(key)] = position
	}
	return positions, nil
}
