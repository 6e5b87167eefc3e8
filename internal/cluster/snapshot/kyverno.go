package snapshot

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster"
)

// PolicyNeeds is what the policies of an engine read, as patterns with * as in a shell.
type PolicyNeeds struct {
	// Kinds are those that they judge, as KIND.GROUP.
	Kinds []string
	// ConfigMapKeys keep their values. Each is NAMESPACE/NAME/KEY.
	ConfigMapKeys []string
}

func (w *wanted) forKyverno(c *cluster.Cluster, needs PolicyNeeds) {
	w.read = append(w.read, needs.Kinds...)
	for _, key := range needs.ConfigMapKeys {
		w.keepData("Kyverno", path.Dir(key), path.Base(key))
	}
	for _, kind := range c.Kinds() {
		if !cluster.HoldsRules(kind) || !strings.HasSuffix(kind.Group, "kyverno.io") {
			continue
		}
		for _, policy := range documents(c, kind) {
			// What a rule sets, it does not read.
			read := policy.Get("spec.[rules.#.[match,exclude,preconditions,validate],matchConditions,variables,validations]")
			w.addPolicy(needs.Kinds, read.Raw)
		}
	}
}

// onlyValidates reports whether an object is a Kyverno policy that neither sets nor sends anything, and so has no
// place for a credential. Its patterns may well speak of one.
func onlyValidates(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind().GroupKind()
	if !cluster.HoldsRules(kind) || !strings.HasSuffix(kind.Group, "kyverno.io") || strings.Contains(kind.Kind, "Image") {
		return false
	}
	text, err := object.MarshalJSON()
	spec := strings.NewReplacer("https://", "", "http://", "").Replace(gjson.GetBytes(text, "spec").Raw)
	acts := []string{`"mutate":`, `"mutations":`, `"generate":`, `"apiCall":`, `"verifyImages":`, `"manifests":`, "http"}
	return err == nil && !slices.ContainsFunc(acts, func(mark string) bool { return strings.Contains(spec, mark) })
}
