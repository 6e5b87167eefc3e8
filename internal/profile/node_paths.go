package profile

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
)

// usualPaths are where most distributions keep what pods mount.
var usualPaths = map[string]string{
	"kubelet": "/var/lib/kubelet", "containerd": "/run/containerd/containerd.sock", "cniBin": "/opt/cni/bin", "cniConf": "/etc/cni/net.d",
}

// sought tells from a host path what a pod is after. The first group of each pattern is where the pod takes that to be.
var sought = map[string]struct {
	title, rule, effect string
	pattern             *regexp.Regexp
}{
	"kubelet": {
		"the kubelet's folder", "kubelet-folder", "the kubelet never sees what the pod puts there",
		// The device plugins' folder is fixed in the kubelet itself.
		regexp.MustCompile(`^(/var/(?:.*/)?kubelet)(?:$|/(?:plugins|plugins_registry|pods|pod-resources|seccomp|pki)(?:$|/))`),
	},
	"containerd": {
		"containerd's socket", "containerd-socket", "the pod does not reach the runtime of the node's pods",
		regexp.MustCompile(`^(/.*/containerd\.sock|/run/containerd)$`),
	},
	"cniBin": {
		"the network plugins", "cni-programs", "the runtime never finds a plugin that is put there",
		regexp.MustCompile(`^(/opt/cni/bin)$`),
	},
	"cniConf": {
		"the network's configuration", "cni-configuration", "the runtime never reads what is put there",
		regexp.MustCompile(`^(/etc/cni/net\.d)$`),
	},
}

// paths returns those that hold in this cluster. Where the version leaves several places open, each counts as right.
func (s *Site) paths() (paths []NodePath) {
	for _, p := range s.Paths {
		if some, _ := p.Releases.include(s.versions); !some || !(&reading{scope: s.scope(nil, nil, false)}).holds(p.When) {
			continue
		}
		if i := slices.IndexFunc(paths, func(other NodePath) bool { return other.Of == p.Of }); i >= 0 && p.Releases != nil {
			paths[i].Path = slices.Concat(paths[i].Path, p.Path)
		} else {
			paths = append(paths, p)
		}
	}
	return paths
}

// takenPlace returns where a host path takes something to be: in a usual place, or in that of some of the platform's releases.
func (s *Site) takenPlace(of, hostPath string) string {
	for _, p := range s.Paths {
		if p.Of == of && p.Releases != nil && under(hostPath, p.Path[0]) {
			return p.Path[0]
		}
	}
	if taken := sought[of].pattern.FindStringSubmatch(hostPath); taken != nil {
		return taken[1]
	}
	return ""
}

// path returns where the platforms keep something, or else its usual place.
func (sites Sites) path(of string) string {
	for _, site := range sites {
		for _, p := range site.paths() {
			if p.Of == of {
				return p.Path[0]
			}
		}
	}
	return usualPaths[of]
}

// onNode gives a host path without the link that every distribution has.
func onNode(hostPath string) string {
	if hostPath = path.Clean(hostPath); under(hostPath, "/var/run") {
		return strings.TrimPrefix(hostPath, "/var")
	}
	return hostPath
}

// misplaced finds the host paths by which a pod looks for something where the platform does not keep it.
// The place can be moved, so that is a warning. Many agents try several, so a pod that mounts the right one too is left alone.
func (s *Site) misplaced(pod *corev1.Pod) (findings []finding.Finding) {
	var mounted []int
	for n, volume := range pod.Spec.Volumes {
		isMounted := func(c corev1.Container) bool {
			return slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name })
		}
		if volume.HostPath != nil && slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), isMounted) {
			mounted = append(mounted, n)
		}
	}
	if mounted == nil {
		return nil
	}
	for _, p := range s.paths() {
		what := sought[p.Of]
		isRight := func(n int) bool {
			have := onNode(pod.Spec.Volumes[n].HostPath.Path)
			return slices.ContainsFunc(p.Path, func(right string) bool { return under(have, right) || under(right, have) })
		}
		if p.Of != "kubelet" && slices.ContainsFunc(mounted, isRight) {
			continue
		}
		for _, n := range mounted {
			have := onNode(pod.Spec.Volumes[n].HostPath.Path)
			taken := s.takenPlace(p.Of, have)
			if taken == "" || isRight(n) {
				continue
			}
			right := p.Path[0]
			if p.Of == "containerd" && !strings.HasSuffix(have, ".sock") {
				right = path.Dir(right)
			}
			rule := s.Name + "/" + what.rule
			findings = append(findings, finding.Finding{
				Code: finding.PlatformRule, Severity: finding.Warning, Rule: rule, Field: fmt.Sprintf("spec.volumes[%d]", n),
				Message: fmt.Sprintf("it mounts %s, and %s keeps %s at %s unless it is told otherwise, so %s (platform rule %s)",
					pod.Spec.Volumes[n].HostPath.Path, s.Title, what.title, p.Path[0], what.effect, rule),
				Advice: fmt.Sprintf("Mount %s; most charts have a value for %s.", right+strings.TrimPrefix(have, taken), what.title),
			})
		}
	}
	return findings
}
