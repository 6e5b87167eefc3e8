package admission

import (
	"slices"
	"testing"

	"k8s.io/kubernetes/pkg/kubeapiserver/options"

	"github.com/willrun/willrun/internal/kube"
)

func TestPluginsAreTheDefaultOnesInTheServersOrder(t *testing.T) {
	previous := -1
	for _, p := range defaultPlugins {
		position := slices.Index(options.AllOrderedPlugins, p.name)
		if position <= previous || options.DefaultOffAdmissionPlugins().Has(p.name) != p.offByDefault {
			t.Errorf("%s is out of order, or has another default", p.name)
		}
		previous = position
	}
}

func TestEveryServedKindHasItsStrategyAndScope(t *testing.T) {
	unvalidated := []string{"Event", "ComponentStatus"}
	for _, api := range kube.DefaultAPIs(kube.Embedded) {
		rules := (&review{Server: &Server{}}).builtInStrategy(api.GroupKind())
		if rules == nil && !slices.Contains(unvalidated, api.Kind) {
			t.Errorf("%s has no strategy", api.Kind)
		} else if rules != nil && rules.NamespaceScoped() != api.Namespaced {
			t.Errorf("%s: namespaced is %t, and its strategy says otherwise", api.Kind, api.Namespaced)
		}
	}
}
