package start

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/securitycontext"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

var imageRunsAsRoot = finding.Define(finding.Entry{
	Code:    "image-runs-as-root",
	Summary: "The container must not run as root, and its image's user is root or is not a number.",
	Explanation: `With runAsNonRoot and no runAsUser, the kubelet goes by the image's USER. It refuses none, 0, and any name, ` +
		`since it cannot tell which ID a name has. The pod waits in CreateContainerConfigError.`,
	Advice: "Set runAsUser to an ID other than 0 that the image can run as.",
})

func init() {
	Rules.Add(rule{Code: imageRunsAsRoot, Stage: finding.Start, Check: func(v *rules.View, pod *Pod) {
		for _, use := range pulledImages(v, pod) {
			checkImageUser(v, pod, use)
		}
	}})
}

// checkImageUser follows the kubelet's getImageUser and verifyRunAsNonRoot, for each build that a node would pull.
func checkImageUser(v *rules.View, pod *Pod, use imageUse) {
	effective := securitycontext.DetermineEffectiveSecurityContext(pod.Pod, use.container)
	if !ptr.Deref(effective.RunAsNonRoot, false) {
		return
	}
	byPlatform := map[platform][]string{}
	for _, node := range pod.Candidates() {
		p := platformOf(node, pod)
		byPlatform[p] = append(byPlatform[p], node.Name)
	}
	if len(byPlatform) == 0 {
		byPlatform[platform{os: string(corev1.Linux)}] = nil
	}
	var fault string
	var refusing []string
	setting, someAccept := "runAsUser", false
	for _, p := range slices.SortedFunc(maps.Keys(byPlatform), func(a, b platform) int { return cmp.Compare(a.String(), b.String()) }) {
		build, built := buildFor(use.image, p)
		if !built {
			continue
		}
		isWindows := build.OS == string(corev1.Windows)
		whyRefused, namesUser := whyNotNonRoot, effective.RunAsUser != nil
		if isWindows {
			whyRefused, namesUser = whyAdministrator, effective.WindowsOptions != nil && effective.WindowsOptions.RunAsUserName != nil
		}
		if namesUser {
			someAccept = true
			continue
		}
		user, err := build.User(v.Context())
		if err != nil {
			v.AddGap(use.gap("the user of image", err.Error()))
			return
		}
		why := whyRefused(user)
		if why == "" {
			someAccept = true
			continue
		}
		fault, refusing = why, append(refusing, byPlatform[p]...)
		if isWindows {
			setting = "windowsOptions.runAsUserName"
		}
	}
	if fault == "" {
		return
	}
	found := finding.Finding{
		Severity: finding.Error, Field: strings.TrimSuffix(use.field, ".image") + ".securityContext." + setting,
		Message: fmt.Sprintf("%s has runAsNonRoot: true and no %s, and its image %s %s, so the kubelet refuses it",
			use.user, setting, use.reference, fault),
	}
	if someAccept {
		found.Nodes = refusing
		found.Message += " on " + schedule.Abridge(refusing, ", ")
		if !pod.isBoundTo(refusing) {
			found.Severity = finding.Warning
		}
	}
	v.Add(found)
}

func whyNotNonRoot(user string) string {
	name, _, _ := strings.Cut(user, ":")
	id, err := strconv.ParseInt(name, 10, 64)
	switch {
	case name == "":
		return "names no user, which means root"
	case name == "root" || err == nil && id == 0:
		return "runs as root"
	case err != nil:
		return fmt.Sprintf("names its user %q and not by number", name)
	}
	return ""
}

// whyAdministrator follows the kubelet's verifyRunAsNonRoot for Windows.
func whyAdministrator(user string) string {
	if strings.EqualFold(user, "ContainerAdministrator") {
		return "runs as ContainerAdministrator"
	}
	return ""
}
