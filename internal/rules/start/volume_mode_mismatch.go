package start

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

var volumeModeMismatch = finding.Define(finding.Entry{
	Code:    "volume-mode-mismatch",
	Summary: "A Block claim is mounted as a folder, or a Filesystem claim is used as a device.",
	Explanation: `A claim with volumeMode: Block belongs in a container's volumeDevices, and any other in its volumeMounts. ` +
		`The claim binds and the pod is placed. It then waits in ContainerCreating.`,
	Advice: "Change the claim's volumeMode, or move the volume between volumeMounts and volumeDevices.",
})

func init() {
	Rules.Add(rule{Code: volumeModeMismatch, Stage: finding.Start, Reads: driverReads(), Check: checkVolumeModes})
	showsAs(volumeModeMismatch, `has volumeMode`)
}

// claimOf returns the claim of a volume of the first copy, or nil.
func (p *Pod) claimOf(v *rules.View, volume corev1.Volume) *corev1.PersistentVolumeClaim {
	first := p.Pod
	if len(p.Replicas) > 0 && volume.Ephemeral != nil {
		first = p.Replicas[0]
	}
	if name := schedule.ClaimName(first, volume); name != "" {
		return cluster.Get[corev1.PersistentVolumeClaim](v, p.Workload.Namespace, name)
	}
	return nil
}

func checkVolumeModes(v *rules.View, pod *Pod) {
	modes := map[string]corev1.PersistentVolumeMode{}
	for volume := range pod.mountedVolumes() {
		if claim := pod.claimOf(v, volume); claim != nil {
			modes[volume.Name] = ptr.Deref(claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		}
	}
	for container, path := range pod.containers() {
		for i, mount := range container.VolumeMounts {
			if modes[mount.Name] == corev1.PersistentVolumeBlock {
				v.Add(finding.Finding{
					Severity: finding.Error, Field: fmt.Sprintf("%s.volumeMounts[%d]", path, i),
					Message: fmt.Sprintf("container %s mounts volume %s as a folder, and its claim has volumeMode: Block",
						container.Name, mount.Name),
				})
			}
		}
		for i, device := range container.VolumeDevices {
			if modes[device.Name] == corev1.PersistentVolumeFilesystem {
				v.Add(finding.Finding{
					Severity: finding.Error, Field: fmt.Sprintf("%s.volumeDevices[%d]", path, i),
					Message: fmt.Sprintf("container %s uses volume %s as a device, and its claim has volumeMode: Filesystem, not Block",
						container.Name, device.Name),
				})
			}
		}
	}
}
