// Package scc judges pods by OpenShift's SecurityContextConstraints. It imitates pkg/securitycontextconstraints of
// openshift/apiserver-library-go at commit a8019f3, and each function names its original there.
package scc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// Kind is that of a constraint.
var Kind = schema.GroupKind{Group: "security.openshift.io", Kind: "SecurityContextConstraints"}

// Resource is what a role names to grant one.
const Resource = "securitycontextconstraints"

// The strategies for users, groups and SELinux.
const (
	runAsAny         = "RunAsAny"
	mustRunAs        = "MustRunAs"
	mustRunAsRange   = "MustRunAsRange"
	mustRunAsNonRoot = "MustRunAsNonRoot"
)

// constraint has the fields of SecurityContextConstraints, which JSON matches without regard to case.
type constraint struct {
	Name     string `json:"-"`
	Priority int32
	Users    []string
	Groups   []string

	AllowPrivilegedContainer, ReadOnlyRootFilesystem             bool
	AllowHostNetwork, AllowHostPorts, AllowHostPID, AllowHostIPC bool
	AllowPrivilegeEscalation, DefaultAllowPrivilegeEscalation    *bool
	UserNamespaceLevel                                           string

	DefaultAddCapabilities, RequiredDropCapabilities, AllowedCapabilities []corev1.Capability

	AllowHostDirVolumePlugin bool
	Volumes                  []string
	AllowedFlexVolumes       []struct{ Driver string }

	SeccompProfiles, AllowedUnsafeSysctls, ForbiddenSysctls []string

	RunAsUser struct {
		Type                          string
		UID, UIDRangeMin, UIDRangeMax *int64
	}
	SELinuxContext struct {
		Type           string
		SELinuxOptions *corev1.SELinuxOptions
	}
	FSGroup, SupplementalGroups idRule
}

// idRule limits IDs to some ranges.
type idRule struct {
	Type   string
	Ranges []idRange
	// allotted means that the ranges are the namespace's.
	allotted bool
}

// decode refuses a field that it does not know, which a later OpenShift may enforce.
func decode(object kube.Object) (*constraint, error) {
	custom, isCustom := object.(*unstructured.Unstructured)
	if !isCustom {
		return nil, fmt.Errorf("it is a %T", object)
	}
	fields := map[string]any{}
	for key, value := range custom.Object {
		if key != "apiVersion" && key != "kind" && key != "metadata" && value != nil {
			fields[key] = value
		}
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	c, decoder := &constraint{Name: object.GetName()}, json.NewDecoder(strings.NewReader(string(text)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(c); err != nil {
		return nil, fmt.Errorf("willrun cannot read it: %w", err)
	}
	return c, nil
}

// allowsVolume follows SetDefaults_SCC, in which allowHostDirVolumePlugin alone decides on hostPath.
func (c *constraint) allowsVolume(kind string) bool {
	if kind == "hostPath" {
		return c.AllowHostDirVolumePlugin
	}
	return c.Volumes == nil || slices.Contains(c.Volumes, "*") || slices.Contains(c.Volumes, kind)
}

// inOrder follows ByPriority.
func inOrder(a, b *constraint) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), byWidth(a, b))
}

func byWidth(a, b *constraint) int {
	return cmp.Or(cmp.Compare(a.width(), b.width()), cmp.Compare(a.Name, b.Name))
}

// width follows pointValue: the more a constraint allows, the higher.
func (c *constraint) width() int {
	when := func(holds bool, points int) int {
		if holds {
			return points
		}
		return 0
	}
	plainVolumes := []string{"secret", "configMap", "emptyDir", "downwardAPI", "projected", "none", "hostPath"}
	isOther := func(kind string) bool { return !slices.Contains(plainVolumes, kind) }
	otherVolumes := c.Volumes == nil || slices.ContainsFunc(c.Volumes, isOther)
	strategies := map[string]int{runAsAny: 40_000, mustRunAsNonRoot: 30_000, mustRunAsRange: 20_000, mustRunAs: 10_000}
	names := func(list []corev1.Capability, word string) bool {
		return slices.ContainsFunc(list, func(name corev1.Capability) bool { return strings.EqualFold(string(name), word) })
	}
	allowed := cmp.Or(when(names(c.AllowedCapabilities, "*") || names(c.AllowedCapabilities, "ALL"), 4000), 10*len(c.AllowedCapabilities))
	dropped := cmp.Or(when(names(c.RequiredDropCapabilities, "ALL"), 3000), 50*len(c.RequiredDropCapabilities))
	return when(c.AllowPrivilegedContainer, 1_600_000) + when(c.AllowHostPorts, 800_000) + when(c.AllowHostNetwork, 400_000) +
		cmp.Or(when(c.AllowHostDirVolumePlugin, 200_000), when(otherVolumes, 100_000)) +
		strategies[c.RunAsUser.Type] + strategies[c.SELinuxContext.Type] +
		min(max(5000+300*len(c.DefaultAddCapabilities)+allowed-dropped, 0), 9999)
}
