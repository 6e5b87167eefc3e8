package start

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/util/parsers"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var containerPortTaken = finding.Define(finding.Entry{
	Code:    "container-port-taken",
	Summary: "Two containers of one pod run the same program on the same port.",
	Explanation: `The containers of a pod share one network, so the second exits with "address already in use". ` +
		`This happens when a release renames a container, and the installer does not know that the old one was its own. ` +
		`A list of ports does not prove that a program listens, so it is a warning.`,
	Advice: "Give one of them another port. If one is left from an earlier release, remove it from the installed workload.",
})

func init() {
	Rules.Add(rule{Code: containerPortTaken, Stage: finding.Start, Check: checkContainerPorts})
}

// checkContainerPorts leaves out different images, since a sidecar often lists a port on which another container listens.
func checkContainerPorts(v *rules.View, pod *Pod) {
	type listener struct {
		repository string
		port       int32
		protocol   corev1.Protocol
	}
	holders := map[listener]string{}
	for i, container := range pod.Spec.Containers {
		repository, _, _, err := parsers.ParseImageName(container.Image)
		if err != nil {
			continue // That has a rule of its own.
		}
		for j, port := range container.Ports {
			own := listener{repository, port.ContainerPort, port.Protocol}
			if holder := holders[own]; holder != "" && holder != container.Name {
				v.Add(finding.Finding{
					Severity: finding.Warning, Field: fmt.Sprintf("spec.containers[%d].ports[%d]", i, j),
					Message: fmt.Sprintf("its pods get the containers %s and %s, which both run %s on port %d",
						holder, container.Name, repository, port.ContainerPort),
				})
				break
			}
			holders[own] = container.Name
		}
	}
}
