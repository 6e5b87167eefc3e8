package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules/start"
)

// doubtUnread turns the scheduler's refusals into warnings, with a blocking gap, if an object that was not read could lift one.
// The others may follow from that one, since no pod is preempted on a node that would not do anyway.
func (c *checker) doubtUnread(findings []finding.Finding) []finding.Finding {
	for _, found := range findings {
		if !found.IsError() {
			continue
		}
		for _, kind := range c.kindsThatCouldLift(found.Code) {
			if why := c.cluster.Unlisted(kind, ""); why != "" {
				c.gaps = append(c.gaps, c.gap(finding.NotRead, "the scheduling of", why))
				return finding.AsWarnings(findings, "as far as is known without every "+kind.Kind+", ")
			}
		}
	}
	return findings
}

func (c *checker) kindsThatCouldLift(code finding.Code) (kinds []schema.GroupKind) {
	spec := c.pod().Spec
	switch code {
	case finding.PodAffinityUnmet:
		kinds = append(kinds, podKind)
	case finding.TaintNotTolerated:
		// A runtime class brings tolerations.
		if name := spec.RuntimeClassName; name != nil && cluster.Get[nodev1.RuntimeClass](c.cluster, "", *name) == nil {
			kinds = append(kinds, cluster.KindFor[nodev1.RuntimeClass]())
		}
	case finding.InsufficientResources, finding.TooManyPods, finding.HostPortTaken, finding.PodAntiAffinity:
		// Its priority may let it preempt.
		if name := spec.PriorityClassName; name != "" && cluster.Get[schedulingv1.PriorityClass](c.cluster, "", name) == nil {
			kinds = append(kinds, cluster.KindFor[schedulingv1.PriorityClass]())
		}
	case finding.VolumeUnavailable:
		if c.usesStorageCapacity() {
			kinds = append(kinds, cluster.KindFor[storagev1.CSIStorageCapacity]())
		}
	}
	return kinds
}

// usesStorageCapacity reports whether the scheduler asks how much room a driver has for one of the pods' volumes.
func (c *checker) usesStorageCapacity() bool {
	return slices.ContainsFunc(c.pod().Spec.Volumes, func(volume corev1.Volume) bool {
		name, _ := start.DriverOf(c.cluster, c.cluster.Version.Minor(), c.replicas[0].pod, volume)
		driver := cluster.Get[storagev1.CSIDriver](c.cluster, "", name)
		return driver != nil && ptr.Deref(driver.Spec.StorageCapacity, false)
	})
}
