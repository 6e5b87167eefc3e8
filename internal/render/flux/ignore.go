package flux

import (
	"strings"

	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// ignoreRule is an entry of a Kustomization's spec.ignore.
type ignoreRule struct {
	Paths  []string `json:"paths"`
	Target *struct {
		Group              string `json:"group"`
		Version            string `json:"version"`
		Kind               string `json:"kind"`
		Name               string `json:"name"`
		Namespace          string `json:"namespace"`
		AnnotationSelector string `json:"annotationSelector"`
		LabelSelector      string `json:"labelSelector"`
	} `json:"target"`
}

// ignoreRules name the fields that Flux sets only when it creates an object.
type ignoreRules jsondiff.CompiledIgnoreRules

func compileIgnoreRules(written []ignoreRule) (ignoreRules, error) {
	var rules []jsondiff.IgnoreRule
	for _, rule := range written {
		rules = append(rules, jsondiff.IgnoreRule{Paths: rule.Paths, Selector: (*jsondiff.Selector)(rule.Target)})
	}
	compiled, err := jsondiff.CompileIgnoreRules(rules)
	return ignoreRules(compiled), err
}

// keepLive gives the ignored fields the values that they have in the cluster.
func (rules ignoreRules) keepLive(sent *unstructured.Unstructured, live kube.Object) {
	if live == nil || len(rules) == 0 {
		return
	}
	held := install.JSONOf(live)
	for selector, pointers := range rules {
		if !selector.MatchUnstructured(sent) {
			continue
		}
		for _, pointer := range pointers {
			patch := jsondiff.GenerateRemovePatch(pointer)
			var value any
			if utiljson.Unmarshal([]byte(gjson.Get(held, pathOfPointer(pointer)).Raw), &value) == nil {
				patch = jsondiff.GenerateReplacePatch(jsondiff.ReplaceOp{Path: pointer, Value: value})
			}
			// A field that the object does not set needs no change.
			_ = jsondiff.ApplyPatchToUnstructured(sent, patch)
		}
	}
}

func pathOfPointer(pointer string) string {
	keys := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
	for i, key := range keys {
		keys[i] = gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
	}
	return strings.Join(keys, ".")
}
