package draft

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/render/layout"
)

// input is an entry of the draft.
type input struct {
	path, values string
	// variant is the part of the path that says which clusters it is for, or "" if it is for all.
	variant  string
	clusters []string
	// guessed means that no name has led to these clusters.
	guessed bool
	// chart says what a chart needs.
	chart layout.Chart
}

var (
	environments   = []string{"prod", "staging", "dev", "test", "qa", "uat"}
	variantFolders = []string{"clusters", "overlays", "envs", "env", "environments"}
)

// closest returns the name that is most like a cluster's, or "".
func (c Cluster) closest(names []string) (found string) {
	best := 0
	for _, name := range names {
		if like := max(layout.Likeness(name, c.Name), layout.Likeness(name, c.Context)); like > best {
			found, best = name, like
		}
	}
	return found
}

// variantOf splits a path such as apps/web/overlays/prod into what it is one of, and which one.
func variantOf(entry string, clusters []Cluster) (group, variant string) {
	parts := strings.Split(entry, "/")
	for i := len(parts) - 1; i >= 0; i-- {
		name := strings.TrimSuffix(strings.TrimSuffix(parts[i], ".yaml"), ".yml")
		isCluster := func(c Cluster) bool { return slices.Equal(layout.Words(c.Name), layout.Words(name)) }
		isVariant := i > 0 && slices.Contains(variantFolders, parts[i-1])
		isEnvironment := slices.Contains(environments, strings.Join(layout.Words(name), "-"))
		if isVariant || isEnvironment || slices.ContainsFunc(clusters, isCluster) {
			return path.Join(parts[:i]...), name
		}
	}
	return "", ""
}

// pair says which clusters each entry point is for. A cluster gets at most one variant of a thing, since
// two would define the same objects.
func pair(top string, r *layout.Repository, entries []string, clusters []Cluster) (inputs []*input) {
	groups := map[string][]*input{}
	for _, entry := range entries {
		group, variant := variantOf(entry, clusters)
		if _, isChart := r.Charts[entry]; variant == "" && isChart {
			inputs = append(inputs, withValues(top, entry, clusters)...)
			continue
		}
		one := &input{path: entry, variant: variant}
		if inputs = append(inputs, one); variant != "" {
			groups[group] = append(groups[group], one)
		}
	}
	for _, group := range groups {
		share(group, clusters)
	}
	for _, one := range inputs {
		one.chart = r.Charts[one.path]
	}
	return inputs
}

// share gives each cluster the variant that is named like it. Where none of them is, it deals the variants out.
func share(group []*input, clusters []Cluster) {
	var variants []string
	for _, one := range group {
		variants = appendNew(variants, one.variant)
	}
	guessed := !slices.ContainsFunc(clusters, func(c Cluster) bool { return c.closest(variants) != "" })
	for i, c := range clusters {
		chosen := c.closest(variants)
		if guessed {
			chosen = variants[i%len(variants)]
		}
		for _, one := range group {
			if one.variant == chosen {
				one.clusters, one.guessed = append(one.clusters, c.Name), guessed
			}
		}
	}
}

var valuesFile = regexp.MustCompile(`^values[-._](.+)\.ya?ml$`)

// withValues gives a chart once for each of its values files that is named like a cluster, and once for the rest.
func withValues(top, chart string, clusters []Cluster) (inputs []*input) {
	files := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(top, chart)) // It has just been scanned.
	for _, entry := range entries {
		if match := valuesFile.FindStringSubmatch(entry.Name()); match != nil {
			files[match[1]] = path.Join(chart, entry.Name())
		}
	}
	byVariant := map[string][]string{}
	for _, c := range clusters {
		variant := c.closest(slices.Sorted(maps.Keys(files)))
		byVariant[variant] = append(byVariant[variant], c.Name)
	}
	if len(byVariant[""]) == len(clusters) {
		return []*input{{path: chart}}
	}
	for _, variant := range slices.Sorted(maps.Keys(byVariant)) {
		inputs = append(inputs, &input{path: chart, values: files[variant], variant: variant, clusters: byVariant[variant]})
	}
	return inputs
}
