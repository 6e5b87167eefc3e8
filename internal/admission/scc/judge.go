package scc

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/willrun/willrun/internal/cluster"
)

// The annotations of a pod that name the one constraint that it may get, and the one that it got.
const (
	RequiredAnnotation = "openshift.io/required-scc"
	chosenAnnotation   = "openshift.io/scc"
)

// standard are the constraints that OpenShift brings. Any other belongs to some program, and may go away with it.
var standard = []string{
	"restricted-v3", "restricted-v2", "restricted", "nonroot-v2", "nonroot", "anyuid", "nested-container",
	"hostnetwork-v2", "hostnetwork", "hostmount-anyuid", "hostmount-anyuid-v2", "hostaccess", "privileged",
}

// Match is a pod under one constraint.
type Match struct {
	Constraint string
	// Pod has what the constraint assigns.
	Pod        *corev1.Pod
	Violations []Violation
	// Width orders constraints by how much they allow.
	Width int
}

// MayAdmit reports whether no violation is certain.
func (t *Match) MayAdmit() bool {
	return !slices.ContainsFunc(t.Violations, func(v Violation) bool { return !v.Uncertain })
}

// Verdict is what the constraints make of a pod.
type Verdict struct {
	// Nearest is the first usable constraint that admits the pod, or else the one that refuses the least. It is nil if none is usable.
	Nearest *Match
	// Usable names the constraints that the pod may use, in their order.
	Usable []string
	// Wider is the narrowest of the other constraints that admits a refused pod, or nil.
	Wider *Match
	// Missing names a constraint that the pod requires and the cluster lacks.
	Missing string
	// UnseenGrants says why the pod may have the use of more constraints, and Unread why some could not be tried.
	UnseenGrants, Unread string
}

// Admitted reports whether a usable constraint admits the pod.
func (v Verdict) Admitted() bool { return v.Nearest != nil && len(v.Nearest.Violations) == 0 }

// Judge follows computeSecurityContext for a new pod. It may use what its service account may, and what its creator may, who can be nil.
func Judge(ctx context.Context, c *cluster.Cluster, pod *corev1.Pod, namespace *corev1.Namespace, creator user.Info) (verdict Verdict) {
	account := serviceaccount.UserInfo(namespace.Name, cmp.Or(pod.Spec.ServiceAccountName, "default"), "")
	authorizer := newAuthorizer(c)
	var others []*provider
	for _, p := range verdict.providers(c, pod, namespace) {
		// Authentication adds this group to a request's user, but the plugin makes the account's user itself. The creator has it.
		mayUse := func(who user.Info) bool { return p.appliesTo(ctx, authorizer, who, namespace.Name) }
		if !mayUse(account) && !mayUse(cmp.Or(creator, anyone)) {
			others = append(others, p)
			continue
		}
		verdict.Usable = append(verdict.Usable, p.Name)
		if match := p.try(pod); verdict.Nearest == nil || isNearer(match, verdict.Nearest) {
			verdict.Nearest = match
		}
		if verdict.Admitted() {
			metav1.SetMetaDataAnnotation(&verdict.Nearest.Pod.ObjectMeta, chosenAnnotation, p.Name)
			break
		}
	}
	verdict.UnseenGrants = authorizer.Unread
	if !verdict.Admitted() {
		verdict.Wider = narrowest(others, pod)
	}
	return verdict
}

// anyone stands in for a creator who is not known.
var anyone user.Info = &user.DefaultInfo{Groups: []string{user.AllAuthenticated}}

// providers returns the constraints that the pod could get, in their order.
func (v *Verdict) providers(c *cluster.Cluster, pod *corev1.Pod, namespace *corev1.Namespace) (providers []*provider) {
	required := pod.Annotations[RequiredAnnotation]
	v.Missing = required
	for _, object := range c.List(Kind, "") {
		if required != "" && object.GetName() != required {
			continue
		}
		v.Missing = ""
		decoded, err := decode(object)
		var p *provider
		if err == nil {
			p, err = decoded.in(namespace)
		}
		if err != nil {
			v.Unread = cmp.Or(v.Unread, fmt.Sprintf("%s %s: %s", Kind.Kind, object.GetName(), err))
			continue
		}
		providers = append(providers, p)
	}
	slices.SortFunc(providers, func(a, b *provider) int { return inOrder(&a.constraint, &b.constraint) })
	return providers
}

func (p *provider) try(pod *corev1.Pod) *Match {
	assigned := pod.DeepCopy()
	p.assign(assigned)
	return &Match{Constraint: p.Name, Pod: assigned, Violations: p.violations(assigned), Width: p.width()}
}

func isNearer(match, than *Match) bool {
	if match.MayAdmit() != than.MayAdmit() {
		return match.MayAdmit()
	}
	return len(match.Violations) < len(than.Violations)
}

// narrowest prefers OpenShift's own constraints.
func narrowest(providers []*provider, pod *corev1.Pod) *Match {
	foreign := func(p *provider) int { return map[bool]int{false: 1}[slices.Contains(standard, p.Name)] }
	slices.SortFunc(providers, func(a, b *provider) int { return cmp.Or(foreign(a)-foreign(b), byWidth(&a.constraint, &b.constraint)) })
	for _, p := range providers {
		if match := p.try(pod); len(match.Violations) == 0 {
			return match
		}
	}
	return nil
}
