package start

import (
	"fmt"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var volumePathsCollide = finding.Define(finding.Entry{
	Code:        "volume-paths-collide",
	Summary:     "A volume's items need one path both as a file and as a folder.",
	Explanation: `With the paths conf and conf/extra the kubelet cannot write the volume, and the pod waits in ContainerCreating.`,
	Advice:      "Give one of the items another path.",
})

func init() {
	Rules.Add(rule{Code: volumePathsCollide, Stage: finding.Start, Reads: dataReads(), Check: checkVolumePaths})
	showsAs(volumePathsCollide, `not a directory|is a directory`)
}

func checkVolumePaths(v *rules.View, pod *Pod) {
	for volume, field := range pod.mountedVolumes() {
		if !isWrittenByKubelet(&volume) {
			continue
		}
		load := pod.payloadOf(v, &volume)
		for _, name := range load.names() {
			if load.folders[name] {
				v.Add(finding.Finding{
					Severity: finding.Error, Field: field,
					Message: fmt.Sprintf("volume %s has a file %s, and also needs a folder of that name", volume.Name, name),
				})
			}
		}
	}
}
