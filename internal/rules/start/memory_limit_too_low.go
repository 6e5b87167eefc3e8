package start

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var memoryLimitTooLow = finding.Define(finding.Entry{
	Code:    "memory-limit-too-low",
	Summary: "A memory limit is too low for a container to start.",
	Explanation: `The unit m means a thousandth, and a number without a unit means bytes: 512m is half a byte. The pod then fails ` +
		`with "no space left on device" or "container init was OOM-killed". A limit below 1Mi is an error. ` +
		`Below 4Mi it depends on the runtime, and is a warning.`,
	Advice: "Write the limit with the unit Mi or Gi, such as 512Mi.",
})

func init() {
	Rules.Add(rule{
		Code: memoryLimitTooLow, Stage: finding.Start, Check: checkMemoryLimits,
		Remedy: mendUnit(corev1.ResourceMemory, `m?`, "Mi"),
	})
	showsAs(memoryLimitTooLow, `no space left on device|OOM-?[kK]illed|memory limit|memory\.(max|limit_in_bytes)|cannot allocate memory|`+
		`read init-p|final child's PID|procReady not received|signal: killed|argument list too long`)
}

// leastMemory is too little for any runtime to start a container in, and safeMemory is enough for runc.
const leastMemory, safeMemory = 1 << 20, 4 << 20

func checkMemoryLimits(v *rules.View, pod *Pod) {
	for _, l := range pod.limits(corev1.ResourceMemory) {
		found := finding.Finding{Severity: finding.Error, Field: l.field}
		switch {
		case l.CmpInt64(leastMemory) < 0:
			found.Message = fmt.Sprintf("%s has a memory limit of %s, and cannot start in that", l.owner, inBytes(l.Quantity))
			v.Add(found)
		case l.CmpInt64(safeMemory) < 0:
			found.Severity, found.Advice = finding.Warning, "Raise the limit to 16Mi or more."
			found.Message = fmt.Sprintf("%s has a memory limit of %s, and most runtimes need more to start it", l.owner, l.String())
			v.Add(found)
		}
	}
}
