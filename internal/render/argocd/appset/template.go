package appset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/render/install"
)

// fillMap fills every string of a template, keys too.
func (g generation) fillMap(template map[string]any, set parameters) (map[string]any, error) {
	filled := make(map[string]any, len(template))
	for _, key := range slices.Sorted(maps.Keys(template)) {
		name, err := g.fillText(key, set)
		if err != nil {
			return nil, err
		}
		if filled[name], err = g.fill(template[key], set); err != nil {
			return nil, err
		}
	}
	return filled, nil
}

func (g generation) fill(template any, set parameters) (any, error) {
	switch template := template.(type) {
	case string:
		return g.fillText(template, set)
	case map[string]any:
		return g.fillMap(template, set)
	case []any:
		filled := make([]any, len(template))
		for i, item := range template {
			var err error
			if filled[i], err = g.fill(item, set); err != nil {
				return nil, err
			}
		}
		return filled, nil
	}
	return template, nil
}

var placeholder = regexp.MustCompile(`(?s)\{\{(.*?)\}\}`)

func (g generation) fillText(text string, set parameters) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !g.GoTemplate {
		return placeholder.ReplaceAllStringFunc(text, func(whole string) string {
			if value, known := set[strings.TrimSpace(whole[2:len(whole)-2])].(string); known {
				return value
			}
			return whole
		}), nil
	}
	base := template.New("").Funcs(templateFuncs()).Funcs(g.Funcs)
	for _, option := range g.GoTemplateOptions {
		if !slices.Contains([]string{"missingkey=error", "missingkey=zero", "missingkey=default", "missingkey=invalid"}, option) {
			return "", fmt.Errorf("goTemplateOptions: %q is no option", option)
		}
		base.Option(option)
	}
	var filled strings.Builder
	parsed, err := base.Parse(text)
	if err == nil {
		err = parsed.Execute(&filled, set)
	}
	if err != nil {
		return "", fmt.Errorf("the template fails: %s", templatePosition.ReplaceAllString(err.Error(), ""))
	}
	return filled.String(), nil
}

var templatePosition = regexp.MustCompile(`^template: [\d:]* (?:executing "" )?`)

var templateFuncs = sync.OnceValue(func() template.FuncMap {
	funcs := sprig.TxtFuncMap()
	for _, reachesOut := range []string{"env", "expandenv", "getHostByName"} {
		delete(funcs, reachesOut)
	}
	funcs["normalize"], funcs["slugify"] = normalize, slugify
	funcs["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	funcs["fromYaml"], funcs["fromYamlArray"] = fromYAML[map[string]any], fromYAML[[]any]
	return funcs
})

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

// normalize makes a DNS name.
func normalize(name string) string {
	const longestName = 253
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), longestName)], "-.")
}

// slugify takes [LENGTH [AT_WORDS]] NAME.
func slugify(args ...any) string {
	longest, atWords := 50, true
	var name string
	for _, arg := range args {
		switch arg := arg.(type) {
		case int:
			longest = arg
		case bool:
			atWords = arg
		case string:
			name = arg
		}
	}
	return install.Slug(normalize(name), longest, atWords)
}

// inStyle keeps parameters nested for a Go template, and gives them dotted names for the older syntax.
func (g generation) inStyle(nested parameters) parameters {
	if g.GoTemplate {
		return nested
	}
	flat := parameters{}
	for name, value := range flatten(nested) {
		flat[name] = value
	}
	return flat
}

// addValues adds a generator's own values, which may use the parameters that it made.
func (g generation) addValues(set parameters, values map[string]any) error {
	if len(values) == 0 {
		return nil
	}
	filled, err := g.fillMap(values, set)
	maps.Copy(set, g.inStyle(parameters{"values": filled}))
	return err
}
