package credential

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// reference matches the fields that say where a credential is, or how it is used.
var reference = regexp.MustCompile(`(?i)(name|namespace|ref|path|file|type|kind|method|mode)$|^key$`)

// Encloses reports whether a field's name says that what lies below it holds credentials.
func Encloses(name string) bool {
	return name == "stringData" || Named(name) || Named(strings.TrimSuffix(name, "s"))
}

// InDocument reports whether a text is YAML or JSON whose structure shows a credential that no single line does.
func InDocument(text string) bool {
	var content any
	if !strings.Contains(text, ":") || !strings.ContainsAny(text, "\n{") || yaml.Unmarshal([]byte(text), &content) != nil {
		return false
	}
	return inContent(content, false)
}

func inContent(content any, enclosed bool) bool {
	switch content := content.(type) {
	case map[string]any:
		name, _ := content["name"].(string)
		if target, isPatch := content["path"].(string); isPatch && content["op"] != nil {
			name = path.Base(target)
		}
		for key, value := range content {
			holds := Encloses(key) || key == "value" && Named(name) || key == "data" && content["kind"] == "Secret"
			if inContent(value, holds || enclosed && !reference.MatchString(key)) {
				return true
			}
		}
	case []any:
		words := make([]string, len(content))
		for i, item := range content {
			words[i], _ = item.(string)
		}
		return strings.Join(InArguments(words), "") != "" ||
			slices.ContainsFunc(content, func(item any) bool { return inContent(item, enclosed) })
	case string, float64:
		text := fmt.Sprint(content)
		return enclosed && !Harmless(text) || In(text)
	}
	return false
}
