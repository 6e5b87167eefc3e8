package start

import (
	"fmt"
	"path"
	"strings"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var workingDirUnusable = finding.Define(finding.Entry{
	Code:    "working-dir-unusable",
	Summary: "A container cannot start in its workingDir.",
	Explanation: `The path must be absolute. The runtime creates the folder if it is missing, and cannot do that in a read-only ` +
		`volume. The container ends with StartError.`,
	Advice: "Set workingDir to the absolute path of a folder that exists, or that can be created.",
})

func init() {
	Rules.Add(rule{Code: workingDirUnusable, Stage: finding.Start, Reads: dataReads(), Check: checkWorkingDirs})
	showsAs(workingDirUnusable, `Cwd must be an absolute path|read-only file system|not a directory`)
}

func checkWorkingDirs(v *rules.View, pod *Pod) {
	for container, at := range pod.containers() {
		if container.WorkingDir == "" || redact.Is(container.WorkingDir) {
			continue
		}
		name := path.Clean(container.WorkingDir)
		table := pod.mountsOf(v, container, at)
		holdsMount := false
		for _, m := range table {
			holdsMount = holdsMount || strings.HasPrefix(m.path, name+"/")
		}
		var fault string
		switch m := table.covering(name); {
		case !path.IsAbs(name):
			fault = "is not an absolute path"
		case m == nil || holdsMount:
			continue
		case m.at(name) == fileEntry:
			fault = "is a file"
		case m.at(name) == noEntry && m.ReadOnly && (!m.isEmpty || !hasOtherUse(pod, container, *m)):
			fault = fmt.Sprintf("cannot be created in %s, which is read-only", m)
		default:
			continue
		}
		pod.addOnLinux(v, finding.Finding{
			Severity: finding.Error, Field: at + ".workingDir",
			Message: fmt.Sprintf("the workingDir %s of container %s %s", container.WorkingDir, container.Name, fault),
		})
	}
}
