package propose

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
	"github.com/willrun/willrun/internal/remedy"
)

// family is the templates of the Gatekeeper library and of Azure Policy that ask one thing.
type family struct {
	// word is in their kinds, in lower case.
	word string
	// meet changes a pod to satisfy a constraint, and open the constraint to admit what a pod needs. Either may be nil.
	meet func(w *workload, reason string, parameters map[string]any) []remedy.Remedy
	open func(*constraintException, *workload)
}

func byHardening(harden func(*hardening, map[string]any)) func(*workload, string, map[string]any) []remedy.Remedy {
	return func(w *workload, reason string, parameters map[string]any) []remedy.Remedy {
		return w.hardened(reason, func(h *hardening) { harden(h, parameters) })
	}
}

func simply(harden func(*hardening)) func(*workload, string, map[string]any) []remedy.Remedy {
	return byHardening(func(h *hardening, _ map[string]any) { harden(h) })
}

func dropRequired(h *hardening, parameters map[string]any) {
	h.drop(texts(parameters["requiredDropCapabilities"])...)
}

func meetUsers(h *hardening, parameters map[string]any) {
	if rules := (idRules{}); convert(parameters, &rules) {
		h.ids(rules)
	}
}

func meetFSGroup(h *hardening, parameters map[string]any) {
	if rule := (idRule{}); convert(parameters, &rule) {
		h.ids(idRules{FSGroup: rule})
	}
}

func sharesHostNamespace(pod *corev1.PodSpec, _ *corev1.Container) bool {
	return pod.HostPID || pod.HostIPC
}

func needsEscalation(_ *corev1.PodSpec, c *corev1.Container) bool {
	return escalates(c.SecurityContext)
}

func isPrivileged(_ *corev1.PodSpec, c *corev1.Container) bool {
	return c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false)
}

func runsAsRoot(pod *corev1.PodSpec, c *corev1.Container) bool {
	return isRoot(pod.SecurityContext, c.SecurityContext)
}

var exemptAll = exempting("whatever the constraint forbids", func(*corev1.PodSpec, *corev1.Container) bool { return true })

// families are tried in order.
var families = []family{
	{word: "disallow"},
	{"hostfilesystem", nil, (*constraintException).hostPaths},
	{"hostnetwork", nil, (*constraintException).hostNetwork},
	{"hostnamespace", nil, exempting("the host's process and IPC namespaces", sharesHostNamespace)},
	{"volumetypes", nil, (*constraintException).volumeTypes},
	{"escalation", simply((*hardening).noEscalation), exempting("privilege escalation", needsEscalation)},
	{"privilege", nil, exempting("privileged mode", isPrivileged)},
	{"capabilities", byHardening(dropRequired), (*constraintException).capabilities},
	{"readonlyroot", simply((*hardening).readOnlyRoot), nil},
	{"seccomp", simply(func(h *hardening) { h.seccomp(true) }), nil},
	{"apparmor", simply(func(h *hardening) { h.appArmor(true) }), nil},
	{"allowedusers", byHardening(meetUsers), exempting("any user and group, root too", runsAsRoot)},
	{"fsgroup", byHardening(meetFSGroup), nil},
	{"containerlimits", meetLimits, nil},
	{"containerrequests", meetRequests, nil},
	{"requiredresources", meetRequired, nil},
}

// constraints changes the pods where that satisfies a constraint, and else opens it for what they need.
func (in Input) constraints() (remedies []remedy.Remedy) {
	var exceptions []*constraintException
	for _, found := range in.Findings {
		kind := strings.ToLower(found.Constraint.Kind)
		index := slices.IndexFunc(families, func(f family) bool { return strings.Contains(kind, f.word) })
		if index < 0 || found.Code != finding.GatekeeperDenies {
			continue
		}
		constraint, w := in.constraint(found.Constraint), in.workload(found.Object)
		if constraint == nil || w == nil {
			continue
		}
		family := families[index]
		var meeting []remedy.Remedy
		if family.meet != nil {
			meeting = family.meet(w, "constraint "+found.Constraint.Name, asMap(field(constraint.Object, "spec", "parameters")))
		}
		if len(meeting) > 0 && in.canHarden(found.Object) {
			remedies = append(remedies, answering(found, meeting)...)
			continue
		}
		at := slices.IndexFunc(exceptions, func(e *constraintException) bool {
			return e.answers[0].Constraint == found.Constraint && e.Namespace == found.Object.Namespace
		})
		if at < 0 {
			at, exceptions = len(exceptions), append(exceptions, in.newException(constraint, found.Object.Namespace))
		}
		exception := exceptions[at]
		exception.answers = append(exception.answers, found)
		if len(meeting) > 0 {
			exemptAll(exception, w)
		} else if family.open != nil {
			family.open(exception, w)
		}
	}
	for _, exception := range exceptions {
		if len(exception.allowed) > 0 {
			remedies = append(remedies, exception.remedy())
		}
	}
	return remedies
}

// constraint returns nil for one that the cluster does not hold.
func (in Input) constraint(name finding.Object) *unstructured.Unstructured {
	held := in.Cluster.Get(schema.GroupKind{Group: gatekeeper.ConstraintGroup, Kind: name.Kind}, "", name.Name)
	if held == nil {
		return nil
	}
	constraint, err := kube.ToUnstructured(held)
	if err != nil {
		return nil
	}
	return constraint
}
