package cluster

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/finding"
)

const registrationGroup = "admissionregistration.k8s.io"

var (
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	podKind       = schema.GroupKind{Kind: "Pod"}
	policyKind    = schema.GroupKind{Group: registrationGroup, Kind: "ValidatingAdmissionPolicy"}
	bindingKind   = schema.GroupKind{Group: registrationGroup, Kind: "ValidatingAdmissionPolicyBinding"}
)

// decidingKinds can refuse or strand a pod that never refers to them.
var decidingKinds = []schema.GroupKind{
	namespaceKind, podKind, {Kind: "ResourceQuota"}, {Kind: "LimitRange"}, policyKind,
	{Group: registrationGroup, Kind: "ValidatingWebhookConfiguration"},
	{Group: registrationGroup, Kind: "MutatingWebhookConfiguration"},
}

// dump is what the output of `kubectl get` shows of its own extent.
type dump struct {
	kinds sets.Set[schema.GroupKind]
	// occupied are the namespaces of its objects, and named those of which it has the Namespace.
	occupied, named sets.Set[string]
}

func newDump() dump {
	return dump{sets.New[schema.GroupKind](), sets.New[string](), sets.New[string]()}
}

func (d dump) add(kind schema.GroupKind, namespace, name string) {
	d.kinds.Insert(kind)
	if namespace != "" {
		d.occupied.Insert(namespace)
	} else if kind == namespaceKind {
		d.named.Insert(name)
	}
}

func (d dump) unlisted(kind schema.GroupKind, namespace string) string {
	if !d.kinds.Has(kind) {
		return fmt.Sprintf("the dump holds no %s, and may just have left them out", kind.Kind)
	}
	mayExist := d.named.Has(namespace) || d.named.Len() == 0
	if namespace != "" && mayExist && d.occupied.Len() == 1 && !d.occupied.Has(namespace) {
		return fmt.Sprintf("the dump holds only objects of namespace %s", sets.List(d.occupied)[0])
	}
	return ""
}

// gaps name the deciding kinds that it lacks. Many clusters have no quota or webhook, and a dump cannot show that.
// But it has surely left out the kinds that every cluster has, and the bindings of its policies.
func (d dump) gaps() (gaps []finding.Gap) {
	var leftOut, absent []string
	for _, kind := range decidingKinds {
		switch {
		case d.kinds.Has(kind):
		case kind == namespaceKind || kind == podKind:
			leftOut = append(leftOut, kind.Kind)
		default:
			absent = append(absent, kind.Kind)
		}
	}
	if d.kinds.Has(policyKind) && !d.kinds.Has(bindingKind) {
		leftOut = append(leftOut, bindingKind.Kind)
	}
	if len(leftOut) > 0 {
		gaps = append(gaps, finding.Gap{
			Code: finding.NotRead, Subject: finding.ResourcesNamed(leftOut...),
			What: strings.Join(leftOut, ", "), Why: "the dump has left these kinds out", Blocking: true,
		})
	}
	if len(absent) > 0 {
		gaps = append(gaps, finding.Gap{
			Code: finding.NotRead, Subject: finding.ResourcesNamed(absent...),
			What: strings.Join(absent, ", "), Why: "the dump holds none of these kinds, and may just have left them out",
		})
	}
	return gaps
}
