package start

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var mountHidesPrograms = finding.Define(finding.Entry{
	Code:    "mount-hides-programs",
	Summary: "A volume is mounted over a folder that holds the image's programs or libraries.",
	Explanation: `A mount hides all that the image has under its path. A ConfigMap at /usr/bin leaves only its own keys there. ` +
		`An image with one static program may not mind, so it is a warning.`,
	Advice: "Mount the volume at a path of its own, or mount its files one by one with subPath.",
})

func init() {
	Rules.Add(rule{Code: mountHidesPrograms, Stage: finding.Start, Check: checkHiddenPrograms})
	showsAs(mountHidesPrograms, `executable file not found|no such file or directory`)
}

var programFolders = []string{"/bin", "/lib", "/lib64", "/usr", "/usr/bin", "/usr/lib"}

func checkHiddenPrograms(v *rules.View, pod *Pod) {
	for container, at := range pod.containers() {
		for _, m := range pod.mountsOf(v, container, at) {
			if (m.payload != nil || m.isEmpty) && slices.Contains(programFolders, m.path) {
				pod.addOnLinux(v, finding.Finding{
					Severity: finding.Warning, Field: m.field + ".mountPath",
					Message: fmt.Sprintf("container %s mounts %s, which hides the image's own files there", container.Name, m),
				})
			}
		}
	}
}
