package helm

import (
	"encoding/json"
	"strings"

	"k8s.io/utils/lru"
	"sigs.k8s.io/yaml"
)

// A library chart passes the same values through toYaml and fromYaml many times in one render, and again in each experiment.
// These two are Helm's functions with a memory of their last answers, by JSON and by YAML.
var recentYAML, recentValues = lru.New(cachedTexts), lru.New(cachedTexts)

const cachedTexts, longestCachedText = 1024, 16 << 10

func cached[T any](cache *lru.Cache, text string, convert func() T) T {
	if len(text) > longestCachedText {
		return convert()
	}
	if known, found := cache.Get(text); found {
		return known.(T)
	}
	converted := convert()
	cache.Add(strings.Clone(text), converted)
	return converted
}

func toYAML(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	return cached(recentYAML, string(data), func() string {
		text, _ := yaml.JSONToYAML(data) // Helm gives no text for an error.
		return strings.TrimSuffix(string(text), "\n")
	})
}

func fromYAML(text string) map[string]any {
	values := cached(recentValues, text, func() map[string]any {
		values := map[string]any{}
		if err := yaml.Unmarshal([]byte(text), &values); err != nil {
			values["Error"] = err.Error()
		}
		return values
	})
	if values == nil {
		return nil
	}
	return copyValues(values)
}
