package start

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var mountPathReserved = finding.Define(finding.Entry{
	Code:    "mount-path-reserved",
	Summary: "The runtime does not mount a volume at that path.",
	Explanation: `runc refuses a mount inside /proc, and nothing can make a new folder in /sys. ` +
		`A volume at / hides the whole image, and one at /dev its devices. The container ends with StartError.`,
	Advice: "Mount the volume at another path, such as /host/proc.",
})

func init() {
	Rules.Add(rule{Code: mountPathReserved, Stage: finding.Start, Check: checkMountPaths})
	showsAs(mountPathReserved, `cannot be mounted because|error mounting|top of rootfs|no such file or directory|executable file not found`)
}

var (
	// emulatedInProc are the files that runc's checkProcMount lets LXCFS and the like replace.
	emulatedInProc = []string{
		"cpuinfo", "diskstats", "meminfo", "stat", "swaps", "uptime", "loadavg", "slabinfo", "net/dev", "sys/kernel/ns_last_pid",
		"sys/crypto/fips_enabled",
	}
	sysFolders = []string{"block", "bus", "class", "dev", "devices", "firmware", "fs", "hypervisor", "kernel", "module", "power"}
)

func checkMountPaths(v *rules.View, pod *Pod) {
	for container, at := range pod.containers() {
		table := pod.mountsOf(v, container, at)
		for _, m := range table {
			if m.volume == nil {
				continue
			}
			found := finding.Finding{Severity: finding.Error, Field: m.field + ".mountPath"}
			inProc, isInProc := strings.CutPrefix(m.path, "/proc/")
			inSys, isInSys := strings.CutPrefix(m.path, "/sys/")
			inSys, _, _ = strings.Cut(inSys, "/")
			var fault string
			switch isHosts := m.volume.HostPath != nil; {
			case m.path == "/" && !isHosts:
				fault = "it would hide the whole image"
			case m.path == "/dev" && m.isEmpty:
				fault = "the runtime then makes no devices, and cannot start without /dev/null"
			case m.path == "/proc" && !isHosts:
				fault = "the runtime allows only the host's /proc there"
			case isInProc && !slices.Contains(emulatedInProc, inProc):
				fault = "runc allows no mount inside /proc"
				if isHosts && (pod.Spec.RuntimeClassName != nil || slices.ContainsFunc(pod.Candidates(), mayRunCrun)) {
					found.Severity = finding.Warning
				}
			case isInSys && !slices.Contains(sysFolders, inSys) && table.around(m.path) == nil:
				fault = "no mount point can be made in /sys"
			default:
				continue
			}
			found.Message = fmt.Sprintf("container %s cannot mount %s: %s", container.Name, m, fault)
			pod.addOnLinux(v, found)
		}
	}
}

// mayRunCrun reports whether a node may start containers with crun, which mounts on any path of /proc that exists.
func mayRunCrun(node *corev1.Node) bool {
	name, _ := runtimeOf(node)
	return name == "cri-o"
}
