package start

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

func init() {
	Rules.Add(rule{Code: finding.VolumeOnOneNode, Stage: finding.Start, Reads: driverReads(), Check: volumeOnOneNode})
}

// volumeOnOneNode finds a ReadWriteOnce claim that the pods mount from several nodes.
func volumeOnOneNode(v *rules.View, pod *Pod) {
	when := "its pods"
	if len(pod.Nodes) < 2 && !pod.Surges {
		return
	} else if len(pod.Nodes) < 2 {
		when = "during the rollout the old pod and the new one"
	}
	for volume, field := range pod.mountedVolumes() {
		source := volume.PersistentVolumeClaim
		if source == nil || strings.HasSuffix(source.ClaimName, "-"+pod.Name) {
			continue
		}
		if driver, _ := DriverOf(v, v.Minor(), pod.Pod, volume); driver == "" {
			continue
		}
		claim := cluster.Get[corev1.PersistentVolumeClaim](v, pod.Namespace, source.ClaimName)
		if slices.Equal(claim.Spec.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}) {
			v.Add(finding.Finding{
				Severity: finding.Warning, Field: field, Nodes: pod.Nodes,
				Message: fmt.Sprintf("claim %s is ReadWriteOnce, and %s may be on different nodes", claim.Name, when),
			})
		}
	}
}
