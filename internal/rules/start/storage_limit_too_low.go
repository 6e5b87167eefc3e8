package start

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var storageLimitTooLow = finding.Define(finding.Entry{
	Code:    "storage-limit-too-low",
	Summary: "A limit of local storage is less than one block, so the kubelet evicts the pod.",
	Explanation: `The unit m means a thousandth, and a number without a unit means bytes. The pod starts, and is evicted when the ` +
		`kubelet next measures its disk use. For an emptyDir it is a warning, because an empty folder takes no room on some ` +
		`disks.`,
	Advice: "Write the limit with the unit Mi or Gi, such as 512Mi.",
})

func init() {
	Rules.Add(rule{
		Code: storageLimitTooLow, Stage: finding.Start, Check: checkStorageLimits,
		Remedy: mendUnit(corev1.ResourceEphemeralStorage, `m`, "Mi"),
	})
	showsAs(storageLimitTooLow, `ephemeral local storage usage exceeds|local ephemeral storage limit|Usage of EmptyDir volume`)
}

// diskBlock is what the smallest file takes.
const diskBlock = 4096

func checkStorageLimits(v *rules.View, pod *Pod) {
	for _, l := range pod.limits(corev1.ResourceEphemeralStorage) {
		if l.CmpInt64(diskBlock) < 0 {
			v.Add(finding.Finding{
				Severity: finding.Error, Field: l.field,
				Message: fmt.Sprintf("%s has an ephemeral-storage limit of %s, so the kubelet evicts it", l.owner, inBytes(l.Quantity)),
			})
		}
	}
	for volume, field := range pod.mountedVolumes() {
		if dir := volume.EmptyDir; dir != nil && dir.SizeLimit != nil && dir.SizeLimit.Sign() > 0 && dir.SizeLimit.CmpInt64(diskBlock) < 0 {
			v.Add(finding.Finding{
				Severity: finding.Warning, Field: field + ".emptyDir.sizeLimit",
				Message: fmt.Sprintf("volume %s has a sizeLimit of %s, so the kubelet evicts the pod once the volume holds anything",
					volume.Name, inBytes(*dir.SizeLimit)),
			})
		}
	}
}
