package manifest

import (
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/limit"
)

func TestLimitsAreWhereTheDocsSay(t *testing.T) {
	nested := func(open, end string, depth int) string {
		return strings.Repeat(open, depth) + "1" + strings.Repeat(end, depth)
	}
	aliased := func(times int) string {
		return "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", times) + "]"
	}
	for name, pair := range map[string][2]string{
		"JSON's nesting": {nested("[", "]", limit.Nesting), nested("[", "]", limit.Nesting+1)},
		"YAML's nesting": {nested("- ", "", limit.Nesting), nested("- ", "", limit.Nesting+1)},
		"the parser's":   {`"` + nested("[", "]", 20_000) + `"`, nested("- ", "", 20_000)},
		"aliases":        {aliased(14), aliased(16)},
		"YAML's size":    {`{"a": "` + strings.Repeat("x", limit.YAMLDocument) + `"}`, "a: " + strings.Repeat("x", limit.YAMLDocument)},
	} {
		if _, err := ParseDocument("in", []byte(pair[0])); err != nil {
			t.Errorf("%s: within the limit: %v", name, err)
		}
		if _, err := ParseDocument("in", []byte(pair[1])); !limit.IsExceeded(err) {
			t.Errorf("%s: past the limit: %v", name, err)
		}
	}
}

func TestAListMayBeLargerThanAnyDocument(t *testing.T) {
	const count = 80
	item := `{"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "` + strings.Repeat("x", limit.JSONDocument/64) + `"}}`
	for _, text := range []string{
		`{"apiVersion": "v1", "items": [` + strings.Repeat(item+",", count-1) + item + `], "kind": "List"}`,
		"apiVersion: v1\nitems:\n" + strings.Repeat("- "+item+"\n", count) + "kind: List\n",
	} {
		seen := 0
		if err := (Reader{}).Read("in", strings.NewReader(text), func(*Object) error { seen++; return nil }); err != nil || seen != count {
			t.Errorf("%d items, %v", seen, err)
		}
	}
}
