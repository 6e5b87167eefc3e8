package scc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations in which OpenShift allots IDs and an SELinux level to a namespace.
const (
	UsersAnnotation  = "openshift.io/sa.scc.uid-range"
	groupsAnnotation = "openshift.io/sa.scc.supplemental-groups"
	levelAnnotation  = "openshift.io/sa.scc.mcs"
)

// allottable holds every range that OpenShift allots, by default.
var allottable = idRange{Min: 1_000_000_000, Max: 1_999_999_999}

// The stand-ins for what a namespace has yet to get.
const (
	standInUsers = "1999990000/10000"
	standInLevel = "s0:c1023,c1022"
)

// Allotted returns a copy of a namespace that has stand-ins for what OpenShift has not allotted yet.
func Allotted(namespace *corev1.Namespace) *corev1.Namespace {
	allotted := namespace.DeepCopy()
	for key, standIn := range map[string]string{UsersAnnotation: standInUsers, levelAnnotation: standInLevel} {
		metav1.SetMetaDataAnnotation(&allotted.ObjectMeta, key, cmp.Or(namespace.Annotations[key], standIn))
	}
	return allotted
}

// Exempt follows namespaceconditions and SetAdmissionDefaults in openshift/kubernetes, and the plugin's shouldIgnore.
func Exempt(pod *corev1.Pod, namespace *corev1.Namespace) bool {
	level := namespace.Labels["openshift.io/run-level"]
	exempt := []string{"default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"}
	return level == "0" || level == "1" || namespace.Labels["security.openshift.io/disable-securitycontextconstraints"] == "true" ||
		slices.Contains(exempt, namespace.Name) ||
		pod.Spec.OS != nil && pod.Spec.OS.Name == corev1.Windows
}

type idRange struct{ Min, Max int64 }

func (r idRange) holds(id int64) bool { return r.Min <= id && id <= r.Max }

func (r idRange) String() string {
	if r.Min == r.Max {
		return strconv.FormatInt(r.Min, 10)
	}
	return fmt.Sprintf("%d to %d", r.Min, r.Max)
}

// parseRanges reads START/SIZE or START-END, with commas between several.
func parseRanges(text string) (ranges []idRange, err error) {
	for block := range strings.SplitSeq(text, ",") {
		first, second, sized := strings.Cut(block, "/")
		if !sized {
			first, second, _ = strings.Cut(block, "-")
		}
		start, startErr := strconv.ParseUint(first, 10, 32)
		end, endErr := strconv.ParseUint(second, 10, 32)
		if startErr != nil || endErr != nil {
			return nil, fmt.Errorf("%q is neither START/SIZE nor START-END", block)
		}
		if sized {
			end += start - 1
		}
		ranges = append(ranges, idRange{int64(start), int64(end)})
	}
	return ranges, nil
}

// provider is a constraint with what it takes from one namespace.
type provider struct {
	constraint
	users idRule
	// newUsers, newGroups and newLevel mean that the namespace has only a stand-in for them.
	newUsers, newGroups, newLevel bool
}

// in follows CreateProviderFromConstraint, and the strategies' constructors.
func (c *constraint) in(namespace *corev1.Namespace) (*provider, error) {
	p, notes := &provider{constraint: *c}, Allotted(namespace).Annotations
	users, usersErr := parseRanges(notes[UsersAnnotation])
	groups, groupsErr := parseRanges(cmp.Or(notes[groupsAnnotation], notes[UsersAnnotation]))
	if err := cmp.Or(usersErr, groupsErr); err != nil {
		return nil, fmt.Errorf("the ID range of namespace %s cannot be read: %w", namespace.Name, err)
	}
	p.newUsers = namespace.Annotations[UsersAnnotation] == ""
	p.newGroups = p.newUsers && namespace.Annotations[groupsAnnotation] == ""

	switch user := c.RunAsUser; {
	case user.Type == mustRunAs && user.UID != nil:
		p.users = idRule{Type: mustRunAs, Ranges: []idRange{{*user.UID, *user.UID}}}
	case user.Type == mustRunAsRange && user.UIDRangeMin != nil && user.UIDRangeMax != nil:
		p.users = idRule{Type: mustRunAs, Ranges: []idRange{{*user.UIDRangeMin, *user.UIDRangeMax}}}
	case user.Type == mustRunAsRange && user.UIDRangeMin == nil && user.UIDRangeMax == nil:
		p.users = idRule{Type: mustRunAs, Ranges: users[:1], allotted: true}
	case user.Type != runAsAny && user.Type != mustRunAsNonRoot:
		return nil, fmt.Errorf("its runAsUser strategy %q is unknown or incomplete", user.Type)
	}
	// Of the namespace's groups, only the very first may be the fsGroup.
	if err := errors.Join(p.FSGroup.fill([]idRange{{groups[0].Min, groups[0].Min}}), p.SupplementalGroups.fill(groups)); err != nil {
		return nil, err
	}
	switch c.SELinuxContext.Type {
	case runAsAny, "":
		p.SELinuxContext.SELinuxOptions = nil
	case mustRunAs:
		options := cmp.Or(c.SELinuxContext.SELinuxOptions.DeepCopy(), &corev1.SELinuxOptions{})
		p.newLevel = options.Level == "" && namespace.Annotations[levelAnnotation] == ""
		options.Level = cmp.Or(options.Level, notes[levelAnnotation])
		p.SELinuxContext.SELinuxOptions = options
	default:
		return nil, fmt.Errorf("its seLinuxContext strategy %q is unknown", c.SELinuxContext.Type)
	}
	return p, nil
}

func (r *idRule) fill(allotted []idRange) error {
	switch {
	case r.Type == "" || r.Type == runAsAny:
		r.Ranges = nil
	case r.Type != mustRunAs:
		return fmt.Errorf("its strategy %q for groups is unknown", r.Type)
	case len(r.Ranges) == 0:
		r.Ranges, r.allotted = allotted, true
	}
	return nil
}

// first is the ID that a pod gets if it names none, or nil.
func (r idRule) first() *int64 {
	if len(r.Ranges) == 0 {
		return nil
	}
	return new(r.Ranges[0].Min)
}
