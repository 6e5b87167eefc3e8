package snapshot

import (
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

// onlyValidates reports whether an object is a Kyverno policy that neither sets nor sends anything, and so has no
// place for a credential. Its patterns may well speak of one.
func onlyValidates(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind().GroupKind()
	if !cluster.HoldsRules(kind) || !strings.HasSuffix(kind.Group, "kyverno.io") || strings.Contains(kind.Kind, "Image") {
		return false
	}
	text, err := object.MarshalJSON()
	spec := gjson.GetBytes(text, "spec").Raw
	return err == nil && !slices.ContainsFunc([]string{`"mutate":`, `"mutations":`, `"generate":`, `"apiCall":`, `"verifyImages":`, `"manifests":`, "http"},
		func(mark string) bool {
			return strings.Contains(strings.NewReplacer("https://", "", "http://", "").Replace(spec), mark)
		})
}
