package simulate

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/securitycontext"

	"github.com/willrun/willrun/internal/cluster"
)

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
func runsOnWindows(image cluster.ImageBuild, host int) bool {
	build := windowsBuildOf(image.OSVersion)
	return build == 0 || host == 0 || build == host || server2022 <= build && build < host
}

// whyAdministrator follows the kubelet's verifyRunAsNonRoot for Windows.
func whyAdministrator(user string) string {
	if strings.EqualFold(user, "ContainerAdministrator") {
		return "runs as ContainerAdministrator"
	}
	return ""
}
