package start

import (
	"fmt"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var subPathMissing = finding.Define(finding.Entry{
	Code:    "subpath-missing",
	Summary: "A mount's subPath names no file of its ConfigMap or Secret.",
	Explanation: `The kubelet mounts an empty folder in its place. If the image has a file at that path, the container fails with ` +
		`"not a directory". If it has none, the program runs without its file. It depends on the image, so it is a warning.`,
	Advice: "Set subPath to one of the volume's keys, or add that key.",
})

func init() {
	Rules.Add(rule{Code: subPathMissing, Stage: finding.Start, Reads: dataReads(), Check: checkSubPaths})
	showsAs(subPathMissing, `not a directory|is a directory`)
}

func checkSubPaths(v *rules.View, pod *Pod) {
	for container, at := range pod.containers() {
		for _, m := range pod.mountsOf(v, container, at) {
			if m.payload == nil || m.SubPath == "" || m.payload().at(m.SubPath) != noEntry {
				continue
			}
			v.Add(finding.Finding{
				Severity: finding.Warning, Field: m.field + ".subPath",
				Message: fmt.Sprintf("container %s gets an empty folder at %s: its subPath %s is not in volume %s, which has %s",
					container.Name, m.path, m.SubPath, m.Name, prose.Few(m.payload().names(), 3)),
			})
		}
	}
}
