package start

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/securitycontext"

	"github.com/willrun/willrun/internal/cluster/surroundings"
)

// platformOf returns what decides which build of an image a node pulls for a pod.
func platformOf(node *corev1.Node, pod *Pod) platform {
	info := node.Status.NodeInfo
	p := platform{
		os:           cmp.Or(node.Labels[corev1.LabelOSStable], info.OperatingSystem),
		architecture: cmp.Or(node.Labels[corev1.LabelArchStable], info.Architecture),
	}
	if sharesWindowsKernel(pod.Pod) {
		p.windowsBuild = windowsBuildOf(node.Labels[corev1.LabelWindowsBuild])
	}
	return p
}

type platform struct {
	os, architecture string
	// windowsBuild is 0 where it is not known or does not matter.
	windowsBuild int
}

func (p platform) String() string {
	if p.windowsBuild != 0 {
		return fmt.Sprintf("%s/%s build %d", p.os, p.architecture, p.windowsBuild)
	}
	return strings.Trim(p.os+"/"+p.architecture, "/")
}

// narrower are the architectures that a runtime falls back to.
var narrower = map[string]string{"amd64": "386", "arm64": "arm"}

// buildFor returns the build that a node would pull. What a node or a build leaves unsaid fits.
func buildFor(image surroundings.Image, p platform) (surroundings.ImageBuild, bool) {
	fits := func(a, b string) bool { return a == "" || b == "" || a == b }
	for _, architecture := range []string{p.architecture, cmp.Or(narrower[p.architecture], p.architecture)} {
		for _, build := range image.Builds {
			if fits(build.OS, p.os) && fits(build.Architecture, architecture) && runsOnWindows(build, p.windowsBuild) {
				return build, true
			}
		}
	}
	return surroundings.ImageBuild{}, false
}

// server2022 is the first build of Windows whose containers also run on later ones.
const server2022 = 20348

// windowsBuildOf returns the 17763 of 10.0.17763.5696, or 0.
func windowsBuildOf(version string) (build int) {
	if parts := strings.Split(version, "."); len(parts) > 2 && parts[0] == "10" {
		build, _ = strconv.Atoi(parts[2]) // What is no number is not known.
	}
	return build
}

// sharesWindowsKernel is false for a host process, which brings no system, and under a RuntimeClass, which may be Hyper-V's.
func sharesWindowsKernel(pod *corev1.Pod) bool {
	return pod.Spec.RuntimeClassName == nil && !slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		return securitycontext.HasWindowsHostProcessRequest(pod, &container)
	})
}

// runsOnWindows follows containerd's checkWindowsHostAndContainerCompat.
func runsOnWindows(image surroundings.ImageBuild, host int) bool {
	build := windowsBuildOf(image.OSVersion)
	return build == 0 || host == 0 || build == host || server2022 <= build && build < host
}
