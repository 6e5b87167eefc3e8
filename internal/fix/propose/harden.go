package propose

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/admission/scc"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/remedy"
)

// nonRootUser is the id that distroless images use.
const nonRootUser = 65532

// hardening edits a pod's security contexts, and notes what it set. It takes away nothing that the author asked for
// because the program needs it: privileged mode, user 0, an added capability, the host's files or namespaces.
type hardening struct {
	pod *corev1.PodTemplateSpec
	// forPod sets what the pod's own context can hold there, in place of in each container's.
	forPod bool
	// userIsAssigned means that the platform gives each pod its user, as OpenShift does.
	userIsAssigned bool
	set, costs     words
}

// hardened returns the remedy that a hardening makes, at the pod and at its containers as two ways.
func (w *workload) hardened(reason string, harden func(*hardening)) []remedy.Remedy {
	var ways [][]remedy.Goal
	var last *hardening
	for _, forPod := range []bool{false, true} {
		ways = append(ways, w.Changed(func(pod *corev1.PodTemplateSpec) {
			last = w.hardening(pod, forPod)
			harden(last)
		}))
	}
	return w.Propose("set "+last.set.String()+", for "+reason, strings.Join(last.costs, " "), ways...)
}

func (w *workload) hardening(pod *corev1.PodTemplateSpec, forPod bool) *hardening {
	namespace := cluster.Get[corev1.Namespace](w.Cluster, "", w.Name.Namespace)
	if pod.Spec.SecurityContext == nil {
		pod.Spec.SecurityContext = &corev1.PodSecurityContext{}
	}
	for _, container := range containers(&pod.Spec) {
		if container.SecurityContext == nil {
			container.SecurityContext = &corev1.SecurityContext{}
		}
	}
	isOpenShift := w.Cluster.Has(scc.Kind) || namespace != nil && namespace.Annotations[scc.UsersAnnotation] != ""
	return &hardening{pod: pod, forPod: forPod, userIsAssigned: isOpenShift}
}

func (h *hardening) contexts() (all []*corev1.SecurityContext) {
	for _, container := range containers(&h.pod.Spec) {
		all = append(all, container.SecurityContext)
	}
	return all
}

func (h *hardening) note(setting, cost string) {
	h.set.add(setting)
	h.costs.add(cost)
}

func added(context *corev1.SecurityContext) []corev1.Capability {
	if context == nil || context.Capabilities == nil {
		return nil
	}
	return context.Capabilities.Add
}

// escalates reports whether Kubernetes refuses allowPrivilegeEscalation: false for a container.
func escalates(context *corev1.SecurityContext) bool {
	administers := slices.Contains(added(context), "SYS_ADMIN") || slices.Contains(added(context), "CAP_SYS_ADMIN")
	return administers || context != nil && ptr.Deref(context.Privileged, false)
}

func (h *hardening) noEscalation() {
	for _, context := range h.contexts() {
		if flag := context.AllowPrivilegeEscalation; !escalates(context) && (flag == nil || *flag) {
			h.note("allowPrivilegeEscalation: false", "Programs that are setuid or have file capabilities lose them.")
			context.AllowPrivilegeEscalation = new(false)
		}
	}
}

func (h *hardening) drop(names ...string) {
	const cost = "The image may need a capability, such as NET_BIND_SERVICE for a port below 1024."
	for _, context := range h.contexts() {
		for _, name := range names {
			if context.Capabilities == nil {
				context.Capabilities = &corev1.Capabilities{}
			}
			dropped := context.Capabilities.Drop
			if !slices.Contains(dropped, "ALL") && !slices.Contains(dropped, corev1.Capability(name)) {
				h.note("capabilities.drop: "+strings.Join(names, " "), cost)
				context.Capabilities.Drop = append(dropped, corev1.Capability(name))
			}
		}
	}
}

func (h *hardening) readOnlyRoot() {
	for _, context := range h.contexts() {
		if ptr.Deref(context.ReadOnlyRootFilesystem, false) {
			continue
		}
		h.note("readOnlyRootFilesystem: true", "A program that writes to its image, as many do to /tmp, needs an emptyDir there.")
		if context.ReadOnlyRootFilesystem != nil {
			h.costs.add("Its author set readOnlyRootFilesystem to false, so that is very likely.")
		}
		context.ReadOnlyRootFilesystem = new(true)
	}
}

// test says whether a value of a field will do for a container.
type test[T any] = func(*corev1.SecurityContext, *T) bool

// inherited sets a field that a container takes from its pod, wherever it is not acceptable.
func inherited[T any](h *hardening, ofPod **T, own func(*corev1.SecurityContext) **T, acceptable test[T], value T) (changed bool) {
	for _, context := range h.contexts() {
		field := own(context)
		if *field == nil && (acceptable(context, *ofPod) || h.forPod) {
			field = ofPod
		}
		if !acceptable(context, *field) {
			*field, changed = new(value), true
		}
	}
	return changed
}

// seccomp replaces Unconfined, and with required also the lack of a profile.
func (h *hardening) seccomp(required bool) {
	pod, profile := h.pod.Spec.SecurityContext, corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	acceptable := func(_ *corev1.SecurityContext, p *corev1.SeccompProfile) bool {
		return p == nil && !required || p != nil && p.Type != corev1.SeccompProfileTypeUnconfined
	}
	changed := pod.SeccompProfile != nil && !acceptable(nil, pod.SeccompProfile)
	if changed {
		pod.SeccompProfile = &profile
	}
	own := func(c *corev1.SecurityContext) **corev1.SeccompProfile { return &c.SeccompProfile }
	if inherited(h, &pod.SeccompProfile, own, acceptable, profile) || changed {
		h.note("seccompProfile: RuntimeDefault", "The profile blocks some system calls.")
	}
}

// appArmor replaces Unconfined, and with required also names a profile for each container.
func (h *hardening) appArmor(required bool) {
	const setting, cost = "the AppArmor profile runtime/default", "The nodes must have AppArmor."
	profiles := []*corev1.AppArmorProfile{h.pod.Spec.SecurityContext.AppArmorProfile}
	for _, container := range containers(&h.pod.Spec) {
		profiles = append(profiles, container.SecurityContext.AppArmorProfile)
		key := corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix + container.Name
		hasNone := h.pod.Annotations[key] == "" && profiles[0] == nil && container.SecurityContext.AppArmorProfile == nil
		if h.pod.Annotations[key] == "unconfined" || required && hasNone {
			if h.pod.Annotations == nil {
				h.pod.Annotations = map[string]string{}
			}
			h.pod.Annotations[key] = "runtime/default"
			h.note(setting, cost)
		}
	}
	for _, profile := range profiles {
		if profile != nil && profile.Type == corev1.AppArmorProfileTypeUnconfined {
			profile.Type = corev1.AppArmorProfileTypeRuntimeDefault
			h.note(setting, cost)
		}
	}
}

func isRoot(pod *corev1.PodSecurityContext, context *corev1.SecurityContext) bool {
	var user *int64
	if context != nil && context.RunAsUser != nil {
		user = context.RunAsUser
	} else if pod != nil {
		user = pod.RunAsUser
	}
	return user != nil && *user == 0
}

const userCost = "The image may need root, or a user of its own: then put that user's id in runAsUser."

// nonRoot also gives a user's id where there is none, since the kubelet refuses an image that names its user in letters.
func (h *hardening) nonRoot() {
	pod := h.pod.Spec.SecurityContext
	if slices.ContainsFunc(h.contexts(), func(c *corev1.SecurityContext) bool { return isRoot(pod, c) }) {
		h.forPod = false
	}
	if !h.userIsAssigned {
		hasUser := func(c *corev1.SecurityContext, user *int64) bool {
			return user != nil || ptr.Deref(c.RunAsNonRoot, false) || c.RunAsNonRoot == nil && ptr.Deref(pod.RunAsNonRoot, false)
		}
		h.user(hasUser, nonRootUser)
	}
	denied := pod.RunAsNonRoot != nil && !*pod.RunAsNonRoot && !isRoot(pod, nil)
	if denied {
		pod.RunAsNonRoot = new(true)
	}
	own := func(c *corev1.SecurityContext) **bool { return &c.RunAsNonRoot }
	acceptable := func(c *corev1.SecurityContext, flag *bool) bool { return ptr.Deref(flag, false) || isRoot(pod, c) }
	if inherited(h, &pod.RunAsNonRoot, own, acceptable, true) || denied {
		h.note("runAsNonRoot: true", userCost)
	}
}

func (h *hardening) user(acceptable test[int64], id int64) {
	own := func(c *corev1.SecurityContext) **int64 { return &c.RunAsUser }
	if inherited(h, &h.pod.Spec.SecurityContext.RunAsUser, own, acceptable, id) {
		h.note(fmt.Sprint("runAsUser: ", id), userCost)
	}
}

// idRule is a rule for users or groups, as PodSecurityPolicy had it and the policy libraries still do.
type idRule struct {
	Rule   string
	Ranges []idRange
}

type idRange struct{ Min, Max int64 }

func (r idRule) allows(id *int64) bool {
	if r.Rule != "MustRunAs" && (r.Rule != "MayRunAs" || id == nil) || len(r.Ranges) == 0 {
		return true
	}
	return id != nil && slices.ContainsFunc(r.Ranges, func(span idRange) bool { return span.Min <= *id && *id <= span.Max })
}

// choice is an id that the rule allows.
func (r idRule) choice() int64 {
	if len(r.Ranges) == 0 || r.allows(new(int64(nonRootUser))) {
		return nonRootUser
	}
	return min(max(r.Ranges[0].Min, 1), r.Ranges[0].Max)
}

type idRules struct{ RunAsUser, RunAsGroup, SupplementalGroups, FSGroup idRule }

func (h *hardening) ids(rules idRules) {
	const groupCost = "The image's files may not be readable by that group."
	pod := h.pod.Spec.SecurityContext
	if rules.RunAsUser.Rule == "MustRunAsNonRoot" {
		h.nonRoot()
	}
	meets := func(rule idRule) test[int64] {
		return func(c *corev1.SecurityContext, id *int64) bool { return rule.allows(id) || isRoot(pod, c) }
	}
	h.user(meets(rules.RunAsUser), rules.RunAsUser.choice())
	own := func(c *corev1.SecurityContext) **int64 { return &c.RunAsGroup }
	if inherited(h, &pod.RunAsGroup, own, meets(rules.RunAsGroup), rules.RunAsGroup.choice()) {
		h.note(fmt.Sprint("runAsGroup: ", rules.RunAsGroup.choice()), groupCost)
	}
	if !rules.FSGroup.allows(pod.FSGroup) {
		pod.FSGroup = new(rules.FSGroup.choice())
		h.note(fmt.Sprint("fsGroup: ", *pod.FSGroup), "The files of its volumes change their group.")
	}
	if len(pod.SupplementalGroups) == 0 && !rules.SupplementalGroups.allows(nil) {
		pod.SupplementalGroups = []int64{rules.SupplementalGroups.choice()}
		h.note(fmt.Sprint("supplementalGroups: ", pod.SupplementalGroups[0]), "")
	}
}
