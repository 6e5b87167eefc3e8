package remedy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/policy/azure"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
)

// Rule is a change to the cluster's rules, in one namespace.
type Rule struct {
	Namespace string
	// Allows says what is admitted that was not before.
	Allows string
	// Objects are new objects for the cluster, in the order in which to apply them.
	Objects []map[string]any
	// Relabelled is the namespace with another level of Pod Security.
	Relabelled *corev1.Namespace
	// Constraint is to hold in the namespace with these Parameters, and not for pods that fail the requirements of Only.
	Constraint *unstructured.Unstructured
	Parameters map[string]any
	Only       []metav1.LabelSelectorRequirement
}

// family is the templates of the Gatekeeper library and of Azure Policy that ask one thing.
type family struct {
	// word is in their kinds, in lower case.
	word string
	// meet changes a pod to satisfy a constraint, and open the constraint to admit what a pod needs. Either may be nil.
	meet func(w *workload, reason string, parameters map[string]any) []Remedy
	open func(*opening, *workload)
}

func byHardening(harden func(*hardening, map[string]any)) func(*workload, string, map[string]any) []Remedy {
	return func(w *workload, reason string, parameters map[string]any) []Remedy {
		return w.hardened(reason, func(h *hardening) { harden(h, parameters) })
	}
}

func simply(harden func(*hardening)) func(*workload, string, map[string]any) []Remedy {
	return byHardening(func(h *hardening, _ map[string]any) { harden(h) })
}

// families are tried in order.
var families = []family{
	{word: "disallow"},
	{"hostfilesystem", nil, (*opening).hostPaths},
	{"hostnetwork", nil, (*opening).hostNetwork},
	{"hostnamespace", nil, exempting("the host's process and IPC namespaces", func(pod *corev1.PodSpec, _ *corev1.Container) bool { return pod.HostPID || pod.HostIPC })},
	{"volumetypes", nil, (*opening).volumeTypes},
	{"escalation", simply((*hardening).noEscalation), exempting("privilege escalation", func(_ *corev1.PodSpec, c *corev1.Container) bool { return escalates(c.SecurityContext) })},
	{"privilege", nil, exempting("privileged mode", func(_ *corev1.PodSpec, c *corev1.Container) bool {
		return c.SecurityContext != nil && is(c.SecurityContext.Privileged)
	})},
	{"capabilities", byHardening(func(h *hardening, p map[string]any) { h.drop(texts(p["requiredDropCapabilities"])...) }), (*opening).capabilities},
	{"readonlyroot", simply((*hardening).readOnlyRoot), nil},
	{"seccomp", simply(func(h *hardening) { h.seccomp(true) }), nil},
	{"apparmor", simply(func(h *hardening) { h.appArmor(true) }), nil},
	{"allowedusers", byHardening(func(h *hardening, p map[string]any) {
		if rules := (idRules{}); convert(p, &rules) {
			h.ids(rules)
		}
	}), exempting("any user and group, root too", func(pod *corev1.PodSpec, c *corev1.Container) bool {
		return isRoot(pod.SecurityContext, c.SecurityContext)
	})},
	{"fsgroup", byHardening(func(h *hardening, p map[string]any) {
		if rule := (idRule{}); convert(p, &rule) {
			h.ids(idRules{FSGroup: rule})
		}
	}), nil},
	{"containerlimits", meetLimits, nil},
	{"containerrequests", meetRequests, nil},
	{"requiredresources", meetRequired, nil},
}

// constraints changes the pods where that satisfies a constraint, and else opens it for what they need.
func (s Scene) constraints() (remedies []Remedy) {
	var openings []*opening
	for _, found := range s.Findings {
		kind := strings.ToLower(found.Constraint.Kind)
		index := slices.IndexFunc(families, func(f family) bool { return strings.Contains(kind, f.word) })
		if index < 0 || found.Code != finding.GatekeeperDenies {
			continue
		}
		held, w := s.Cluster.Get(schema.GroupKind{Group: gatekeeper.ConstraintGroup, Kind: found.Constraint.Kind}, "", found.Constraint.Name), s.workload(found.Object)
		if held == nil || w == nil {
			continue
		}
		constraint, err := kube.ToUnstructured(held)
		if err != nil {
			continue
		}
		family, parameters := families[index], asMap(field(constraint.Object, "spec", "parameters"))
		var meeting []Remedy
		if family.meet != nil {
			meeting = family.meet(w, "constraint "+found.Constraint.Name, parameters)
		}
		if len(meeting) > 0 && !s.unchangeable(found.Object) {
			meeting[0].Answers = []finding.Finding{found}
			remedies = append(remedies, meeting[0])
			continue
		}
		at := slices.IndexFunc(openings, func(o *opening) bool {
			return o.answers[0].Constraint == found.Constraint && o.Namespace == found.Object.Namespace
		})
		if at < 0 {
			at, openings = len(openings), append(openings, s.newOpening(constraint, found.Object.Namespace))
		}
		o := openings[at]
		if o.answers = append(o.answers, found); len(meeting) > 0 {
			exempting("whatever the constraint forbids", func(*corev1.PodSpec, *corev1.Container) bool { return true })(o, w)
		} else if family.open != nil {
			family.open(o, w)
		}
	}
	for _, o := range openings {
		if len(o.allowed) > 0 {
			o.Allows = fmt.Sprintf("in namespace %s, %s", o.Namespace, o.allowed)
			summary := fmt.Sprintf("let constraint %s allow, %s", o.Constraint.GetName(), o.Allows)
			if id, byAzure := azure.Installed(o.Constraint); id != "" {
				summary = fmt.Sprintf("let Azure Policy assignment %s allow, %s", path.Base(id), o.Allows)
			} else if byAzure {
				summary = "let its Azure Policy assignment allow, " + o.Allows
			}
			remedies = append(remedies, Remedy{Summary: summary, Cost: strings.Join(o.costs, " "), Answers: o.answers, Rule: &o.Rule})
		}
	}
	return remedies
}
