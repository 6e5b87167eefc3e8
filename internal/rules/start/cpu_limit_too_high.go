package start

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var cpuLimitTooHigh = finding.Define(finding.Entry{
	Code:    "cpu-limit-too-high",
	Summary: "A CPU limit is more than the kernel accepts.",
	Explanation: `The unit M means a million: 500M is 500 million cores. The scheduler reads only the request, so the pod gets a ` +
		`node. The node then cannot set up the pod's cgroup.`,
	Advice: "Write the limit in cores or with the unit m, such as 500m.",
})

func init() {
	Rules.Add(rule{
		Code: cpuLimitTooHigh, Stage: finding.Start, Check: checkCPULimits,
		Remedy: mendUnit(corev1.ResourceCPU, `Mi?`, "m"),
	})
	showsAs(cpuLimitTooHigh, `cpu\.(max|cfs_quota_us)`)
}

// mostCores is the kernel's largest quota, 2^44-1 microseconds, in the kubelet's period of 100 milliseconds.
const mostCores = (1<<44 - 1) / 100_000

func checkCPULimits(v *rules.View, pod *Pod) {
	for _, l := range pod.limits(corev1.ResourceCPU) {
		if l.CmpInt64(mostCores) > 0 {
			pod.addOnLinux(v, finding.Finding{
				Severity: finding.Error, Field: l.field,
				Message: fmt.Sprintf("%s has a CPU limit of %s cores, which the kernel refuses", l.owner, l.String()),
			})
		}
	}
}
