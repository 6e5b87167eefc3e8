package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// shapeOf notes each path in a JSON value, with the type that it holds.
func shapeOf(shape map[string]bool, path string, value gjson.Result) map[string]bool {
	if !value.IsArray() && !value.IsObject() {
		shape[path+" "+strings.NewReplacer("True", "Boolean", "False", "Boolean").Replace(value.Type.String())] = true
		return shape
	}
	shape[path+" "+value.Raw[:1]] = true
	for key, inner := range value.ForEach {
		shapeOf(shape, path+"."+key.Str, inner)
	}
	return shape
}

// The samples are what these commands wrote when each report was at version 1. They are never written again.
func TestReportsStillHaveTheFieldsOfTheirFrozenSamples(t *testing.T) {
	for _, test := range []struct {
		sample, story, command string
		code                   int
	}{
		{"check", "kube-bench", "check job.yaml --snapshot lab.yaml", 1},
		{"fix", "kube-bench", "fix job.yaml --snapshot lab.yaml", 0},
		{"cis", "kube-bench", "cis report results --snapshot lab.yaml", 1},
		{"why", "audit-memory", "why -n gatekeeper-system --snapshot prod.yaml", 1},
		{"audit", "audit", "audit --snapshot prod.yaml", 1},
	} {
		t.Run(test.sample, func(t *testing.T) {
			t.Parallel()
			sample, err := os.ReadFile("testdata/frozen/" + test.sample + "-v1.json")
			if err != nil || !gjson.ValidBytes(sample) {
				t.Fatalf("the sample is not JSON (%v)", err)
			}
			report, _ := workFolder{t, "../demo/stories/" + test.story}.run(test.code,
				strings.Fields("willrun "+test.command+" -o json")...)
			today := shapeOf(map[string]bool{}, "", gjson.Parse(report))
			for field := range shapeOf(map[string]bool{}, "", gjson.ParseBytes(sample)) {
				if !today[field] {
					t.Errorf("removed or changed: %s", field)
				}
			}
		})
	}
}
