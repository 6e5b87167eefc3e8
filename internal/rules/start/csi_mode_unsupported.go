package start

import (
	"fmt"
	"slices"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var csiModeUnsupported = finding.Define(finding.Entry{
	Code:    "csi-mode-unsupported",
	Summary: "A pod has an inline csi volume, and its driver serves only claims.",
	Explanation: `The kubelet mounts an inline csi volume only if the driver's CSIDriver lists Ephemeral in volumeLifecycleModes. ` +
		`The pod waits in ContainerCreating.`,
	Advice: "Use a PersistentVolumeClaim or a volume of the type ephemeral, or switch on the driver's inline volumes.",
})

func init() {
	Rules.Add(rule{
		Code: csiModeUnsupported, Stage: finding.Start, Check: checkInlineDrivers,
		Reads: []rules.Read{{Kind: cluster.KindFor[storagev1.CSIDriver](), IfUnread: rules.NoGap}},
	})
	showsAs(csiModeUnsupported, `not supported by driver`)
}

func checkInlineDrivers(v *rules.View, pod *Pod) {
	for volume, field := range pod.mountedVolumes() {
		if volume.CSI == nil {
			continue
		}
		driver := cluster.Get[storagev1.CSIDriver](v, "", volume.CSI.Driver)
		if driver != nil && !slices.Contains(driver.Spec.VolumeLifecycleModes, storagev1.VolumeLifecycleEphemeral) {
			v.Add(finding.Finding{
				Severity: finding.Error, Field: field + ".csi",
				Message: fmt.Sprintf("volume %s is inline, and CSIDriver %s does not list the mode Ephemeral", volume.Name, driver.Name),
			})
		}
	}
}
