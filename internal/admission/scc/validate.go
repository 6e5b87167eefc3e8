package scc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Violation is one thing of a pod that a constraint refuses.
type Violation struct {
	// Container is "" for a field of the pod's own.
	Container string
	// Setting is the field's name, such as runAsUser, and Field its path in the pod.
	Setting, Field string
	Text           string
	// Uncertain means that it depends on the release, or on what the namespace has yet to be allotted.
	Uncertain bool
}

func (v Violation) String() string {
	if v.Container == "" {
		return v.Text
	}
	return fmt.Sprintf("%s in container %q", v.Text, v.Container)
}

// inspection gathers the violations of a pod that has been through assign.
type inspection struct {
	*provider
	pod        *corev1.Pod
	violations []Violation
}

// place is a security context: a container's, or with no container the pod's.
type place struct{ container, path string }

var (
	podContext = place{path: "spec.securityContext"}
	podSpec    = place{path: "spec"}
)

// refuse says a fault once, where several containers inherit it from their pod.
func (i *inspection) refuse(at place, setting string, uncertain bool, format string, args ...any) {
	violation := Violation{at.container, setting, at.path + "." + setting, fmt.Sprintf(format, args...), uncertain}
	if !slices.Contains(i.violations, violation) {
		i.violations = append(i.violations, violation)
	}
}

// violations follows ValidatePodSecurityContext and ValidateContainerSecurityContext.
func (p *provider) violations(pod *corev1.Pod) []Violation {
	i, spec := &inspection{provider: p, pod: pod}, &pod.Spec
	for index, container := range spec.Containers {
		i.container(container, fmt.Sprintf("spec.containers[%d]", index))
	}
	for index, container := range spec.InitContainers {
		i.container(container, fmt.Sprintf("spec.initContainers[%d]", index))
	}
	if group := spec.SecurityContext.FSGroup; group != nil {
		i.id(podContext, "fsGroup", *group, p.FSGroup, p.newGroups)
	}
	for _, group := range spec.SecurityContext.SupplementalGroups {
		i.id(podContext, "supplementalGroups", group, p.SupplementalGroups, p.newGroups)
	}
	i.seLinux(podContext, spec.SecurityContext.SELinuxOptions)
	i.seccomp(podContext, pod.Annotations[corev1.SeccompPodAnnotationKey]) //nolint:staticcheck // assign has set it.
	i.flag(podSpec, "hostNetwork", spec.HostNetwork && !p.AllowHostNetwork)
	i.flag(podSpec, "hostPID", spec.HostPID && !p.AllowHostPID)
	i.flag(podSpec, "hostIPC", spec.HostIPC && !p.AllowHostIPC)
	if p.UserNamespaceLevel == "RequirePodLevel" && (spec.HostUsers == nil || *spec.HostUsers) {
		i.refuse(podSpec, "hostUsers", false, "the lack of hostUsers: false")
	}
	for _, sysctl := range spec.SecurityContext.Sysctls {
		allowed := slices.Contains(safeSysctls, sysctl.Name) || matchesSysctl(p.AllowedUnsafeSysctls, sysctl.Name)
		if !allowed || matchesSysctl(p.ForbiddenSysctls, sysctl.Name) {
			i.refuse(podContext, "sysctls", false, "the sysctl %s", sysctl.Name)
		} else if slices.Contains(laterSysctls, sysctl.Name) && !matchesSysctl(p.AllowedUnsafeSysctls, sysctl.Name) {
			i.refuse(podContext, "sysctls", true, "the sysctl %s (safe only in some releases)", sysctl.Name)
		}
	}
	for index, volume := range spec.Volumes {
		i.volume(volume, fmt.Sprintf("volumes[%d]", index))
	}
	return i.violations
}

func (i *inspection) flag(at place, setting string, refused bool) {
	if refused {
		i.refuse(at, setting, false, "%s: true", setting)
	}
}

func (i *inspection) container(container corev1.Container, path string) {
	own, shared := cmp.Or(container.SecurityContext, &corev1.SecurityContext{}), i.pod.Spec.SecurityContext
	here := place{container.Name, path + ".securityContext"}
	whose := func(isOwn bool) place {
		if isOwn {
			return here
		}
		return podContext
	}
	if user := cmp.Or(own.RunAsUser, shared.RunAsUser); user != nil {
		i.id(whose(own.RunAsUser != nil), "runAsUser", *user, i.users, i.newUsers)
		if *user == 0 && i.RunAsUser.Type == mustRunAsNonRoot {
			i.refuse(whose(own.RunAsUser != nil), "runAsUser", false, "runAsUser 0")
		}
	}
	if nonRoot := cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot); nonRoot != nil && !*nonRoot && i.RunAsUser.Type == mustRunAsNonRoot {
		i.refuse(whose(own.RunAsNonRoot != nil), "runAsNonRoot", false, "runAsNonRoot: false")
	}
	i.seLinux(here, own.SELinuxOptions)
	if own.SeccompProfile != nil {
		i.seccomp(here, seccompName(own.SeccompProfile))
	}
	i.flag(here, "privileged", ptr.Deref(own.Privileged, false) && !i.AllowPrivilegedContainer)
	i.flag(here, "allowPrivilegeEscalation", ptr.Deref(own.AllowPrivilegeEscalation, false) && i.forbidsEscalation())
	if i.ReadOnlyRootFilesystem && !ptr.Deref(own.ReadOnlyRootFilesystem, false) {
		i.refuse(here, "readOnlyRootFilesystem", false, "readOnlyRootFilesystem: false")
	}
	for _, name := range cmp.Or(own.Capabilities, &corev1.Capabilities{}).Add {
		allowed := slices.Concat(i.AllowedCapabilities, i.DefaultAddCapabilities)
		if !slices.Contains(allowed, name) && !slices.Contains(i.AllowedCapabilities, "*") {
			i.refuse(here, "capabilities", false, "the capability %s", name)
		}
	}
	for _, port := range container.Ports {
		if port.HostPort > 0 && !i.AllowHostPorts {
			i.refuse(place{container.Name, path}, "ports", false, "the host port %d", port.HostPort)
		}
	}
}

func (i *inspection) id(at place, setting string, id int64, rule idRule, isNew bool) {
	if len(rule.Ranges) == 0 || slices.ContainsFunc(rule.Ranges, func(r idRange) bool { return r.holds(id) }) {
		return
	}
	if rule.allotted && isNew {
		i.refuse(at, setting, allottable.holds(id), "%s %d (the namespace will get a range above %d)", setting, id, allottable.Min)
		return
	}
	var allowed []string
	for _, r := range rule.Ranges {
		allowed = append(allowed, r.String())
	}
	i.refuse(at, setting, false, "%s %d (it allows %s)", setting, id, strings.Join(allowed, ", "))
}

func (i *inspection) seLinux(at place, options *corev1.SELinuxOptions) {
	wanted := i.SELinuxContext.SELinuxOptions
	if wanted == nil || options == nil {
		return
	}
	// The order of a level's categories does not count.
	normal := func(level string) string {
		sensitivity, categories, _ := strings.Cut(level, ":")
		return fmt.Sprint(sensitivity, slices.Sorted(strings.SplitSeq(categories, ",")))
	}
	switch {
	case options.User != wanted.User || options.Role != wanted.Role || options.Type != wanted.Type:
		i.refuse(at, "seLinuxOptions", false, "the SELinux context %s:%s:%s", options.User, options.Role, options.Type)
	case normal(options.Level) == normal(wanted.Level):
	case i.newLevel:
		i.refuse(at, "seLinuxOptions", options.Level != "", "the SELinux level %q (the namespace has yet to get its own)", options.Level)
	default:
		i.refuse(at, "seLinuxOptions", false, "the SELinux level %q (it allows %s)", options.Level, wanted.Level)
	}
}

func (i *inspection) seccomp(at place, name string) {
	same := func(allowed string) bool {
		defaults := []string{runtimeDefault, dockerDefault}
		return allowed == "*" || allowed == name || slices.Contains(defaults, allowed) && slices.Contains(defaults, name)
	}
	if name != "" && !slices.ContainsFunc(i.SeccompProfiles, same) {
		i.refuse(at, "seccompProfile", false, "the seccomp profile %s", name)
	}
}

var (
	// laterSysctls became safe in some release, or are so only with a new enough kernel.
	laterSysctls = []string{
		"net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes",
		"net.ipv4.ip_local_reserved_ports", "net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem",
	}
	safeSysctls = append([]string{
		"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.tcp_syncookies", "net.ipv4.ping_group_range",
		"net.ipv4.ip_unprivileged_port_start",
	}, laterSysctls...)
)

func matchesSysctl(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, isOpen := strings.CutSuffix(pattern, "*")
		return pattern == name || isOpen && strings.HasPrefix(name, prefix)
	})
}

// volumeKind follows GetVolumeFSType: a constraint calls a volume by its field, with three exceptions.
func volumeKind(volume corev1.Volume) string {
	var fields map[string]any
	text, _ := json.Marshal(volume.VolumeSource) // It holds only plain values.
	if json.Unmarshal(text, &fields) != nil || len(fields) == 0 {
		return "emptyDir"
	}
	field := slices.Min(slices.Collect(maps.Keys(fields)))
	return cmp.Or(map[string]string{"cephfs": "cephFS", "vsphereVolume": "vsphere", "storageos": "storageOS"}[field], field)
}

func (i *inspection) volume(volume corev1.Volume, field string) {
	kind, flex := volumeKind(volume), volume.FlexVolume
	switch {
	case volume.Projected != nil && i.allowsVolume("secret") && isAccountToken(volume.Projected):
	case !i.allowsVolume(kind):
		i.refuse(podSpec, field, false, "the %s volume %s", kind, volume.Name)
	case flex != nil && len(i.AllowedFlexVolumes) > 0 && !slices.Contains(i.AllowedFlexVolumes, struct{ Driver string }{flex.Driver}):
		i.refuse(podSpec, field, false, "the flexVolume driver %s", flex.Driver)
	}
}

// isAccountToken follows IsOnlyServiceAccountTokenSources.
func isAccountToken(volume *corev1.ProjectedVolumeSource) bool {
	certificates := map[string]string{"kube-root-ca.crt": "ca.crt", "openshift-service-ca.crt": "service-ca.crt"}
	return !slices.ContainsFunc(volume.Sources, func(source corev1.VolumeProjection) bool {
		switch {
		case source.ServiceAccountToken != nil:
			return source.ServiceAccountToken.Path != "token" || source.ServiceAccountToken.Audience != ""
		case source.ConfigMap != nil:
			file, items := certificates[source.ConfigMap.Name], source.ConfigMap.Items
			return len(items) != 1 || items[0].Key != file || items[0].Path != file
		case source.DownwardAPI != nil:
			return slices.ContainsFunc(source.DownwardAPI.Items, func(item corev1.DownwardAPIVolumeFile) bool {
				return item.Path != "namespace" || item.FieldRef == nil || item.FieldRef.FieldPath != "metadata.namespace"
			})
		}
		return true
	})
}
