package start

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/yamledit"
)

var (
	memoryLimitTooLow = finding.Define(finding.Entry{
		Code:    "memory-limit-too-low",
		Summary: "A memory limit is too low for a container to start.",
		Explanation: `The unit m means a thousandth, and a number without a unit means bytes: 512m is half a byte. The pod then fails ` +
			`with "no space left on device" or "container init was OOM-killed". A limit below 1Mi is an error. ` +
			`Below 4Mi it depends on the runtime, and is a warning.`,
		Advice: "Write the limit with the unit Mi or Gi, such as 512Mi.",
	})
	storageLimitTooLow = finding.Define(finding.Entry{
		Code:    "storage-limit-too-low",
		Summary: "A limit of local storage is less than one block, so the kubelet evicts the pod.",
		Explanation: `The unit m means a thousandth, and a number without a unit means bytes. The pod starts, and is evicted ` +
			`when the kubelet next measures its disk use. For an emptyDir it is a warning, because an empty folder takes no room on some disks.`,
		Advice: "Write the limit with the unit Mi or Gi, such as 512Mi.",
	})
	cpuLimitTooHigh = finding.Define(finding.Entry{
		Code:    "cpu-limit-too-high",
		Summary: "A CPU limit is more than the kernel accepts.",
		Explanation: `The unit M means a million: 500M is 500 million cores. The scheduler reads only the request, so the pod gets a node. ` +
			`The node then cannot set up the pod's cgroup.`,
		Advice: "Write the limit in cores or with the unit m, such as 500m.",
	})
)

func init() {
	Rules.Add(rule{Code: memoryLimitTooLow, Stage: finding.Start, Check: checkMemoryLimits, Remedy: mendUnit(corev1.ResourceMemory, `m?`, "Mi")})
	Rules.Add(rule{
		Code: storageLimitTooLow, Stage: finding.Start, Check: checkStorageLimits, Remedy: mendUnit(corev1.ResourceEphemeralStorage, `m`, "Mi"),
	})
	Rules.Add(rule{Code: cpuLimitTooHigh, Stage: finding.Start, Check: checkCPULimits, Remedy: mendUnit(corev1.ResourceCPU, `Mi?`, "m")})
	showsAs(memoryLimitTooLow, `no space left on device|OOM-?[kK]illed|memory limit|memory\.(max|limit_in_bytes)|cannot allocate memory|`+
		`read init-p|final child's PID|procReady not received|signal: killed|argument list too long`)
	showsAs(storageLimitTooLow, `ephemeral local storage usage exceeds|local ephemeral storage limit|Usage of EmptyDir volume`)
	showsAs(cpuLimitTooHigh, `cpu\.(max|cfs_quota_us)`)
}

const (
	// leastMemory is too little for any runtime to start a container in, and safeMemory is enough for runc.
	leastMemory, safeMemory = 1 << 20, 4 << 20
	// diskBlock is what the smallest file takes.
	diskBlock = 4096
	// mostCores is the kernel's largest quota, 2^44-1 microseconds, in the kubelet's period of 100 milliseconds.
	mostCores = (1<<44 - 1) / 100_000
)

// limit is the limit of a container or of the whole pod.
type limit struct {
	resource.Quantity
	owner, field string
}

// limits leaves out a limit of 0, which means none.
func (p *Pod) limits(name corev1.ResourceName) (all []limit) {
	add := func(limits corev1.ResourceList, owner, path string) {
		if amount := limits[name]; amount.Sign() > 0 {
			all = append(all, limit{amount, owner, path + ".resources.limits." + string(name)})
		}
	}
	if p.Spec.Resources != nil {
		add(p.Spec.Resources.Limits, "the pod", "spec")
	}
	for container, path := range p.containers() {
		add(container.Resources.Limits, "container "+container.Name, path)
	}
	return all
}

// inBytes spells out an amount whose unit is probably not the one that was meant.
func inBytes(amount resource.Quantity) string {
	switch {
	case amount.CmpInt64(1) < 0:
		return amount.String() + ", which is less than one byte"
	case amount.CmpInt64(leastMemory) < 0:
		return amount.String() + ", which is " + prose.Count(int(amount.Value()), "byte")
	}
	return amount.String()
}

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

// mendUnit gives a container's limit the right unit, and its request too if that has the same slip.
// It goes by what was written, since a parsed 0.5 and 500m are the same.
func mendUnit(name corev1.ResourceName, wrongUnit, rightUnit string) remedy.Func {
	return func(w *remedy.Workload, found finding.Finding) []remedy.Remedy {
		slip := regexp.MustCompile(`^([1-9]\d{1,4})` + wrongUnit + `$`)
		container := containerAt(&w.Pod.Spec, found.Field)
		if container == nil {
			return nil
		}
		isIt := func(other corev1.Container) bool { return other.Name == container.Name }
		at := yamledit.Path{"spec", "containers", slices.IndexFunc(w.Pod.Spec.Containers, isIt)}
		if index := slices.IndexFunc(w.Pod.Spec.InitContainers, isIt); index >= 0 {
			at = yamledit.Path{"spec", "initContainers", index}
		}
		mended := func(list string) string {
			written, _ := w.TemplatePath.To(at...).To("resources", list, string(name)).In(w.Content)
			if match := slip.FindStringSubmatch(fmt.Sprint(written)); match != nil {
				return match[1] + rightUnit
			}
			return ""
		}
		limit, request := mended("limits"), mended("requests")
		if limit == "" {
			return nil
		}
		return w.Propose(fmt.Sprintf("write the %s limit of container %s as %s", name, container.Name, limit), "",
			w.Changed(func(pod *corev1.PodTemplateSpec) {
				resources := containerAt(&pod.Spec, found.Field).Resources
				resources.Limits[name] = resource.MustParse(limit)
				if request != "" {
					resources.Requests[name] = resource.MustParse(request)
				}
			}))
	}
}
