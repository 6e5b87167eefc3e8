package kyverno

import (
	"slices"
	"strings"
)

// control is one of Pod Security's, as an exception names it: for the pod's own fields, for containers by image, or both.
type control struct {
	name            string
	pod, containers bool
}

// controls follows Kyverno's pkg/pss/utils, by the first word of a check's ID.
var controls = map[string]control{
	"capabilities": {"Capabilities", false, true}, "privileged": {"Privileged Containers", false, true},
	"hostPorts": {"Host Ports", false, true}, "procMount": {"/proc Mount Type", false, true},
	"allowPrivilegeEscalation": {"Privilege Escalation", false, true},
	"hostNamespaces":           {"Host Namespaces", true, false}, "hostPathVolumes": {"HostPath Volumes", true, false},
	"sysctls": {"Sysctls", true, false}, "appArmorProfile": {"AppArmor", true, false}, "restrictedVolumes": {"Volume Types", true, false},
	"seccompProfile": {"Seccomp", true, true}, "seLinuxOptions": {"SELinux", true, true}, "windowsHostProcess": {"HostProcess", true, true},
	"runAsNonRoot": {"Running as Non-root", true, true}, "runAsUser": {"Running as Non-root user", true, true},
}

func (n Need) failing() (all []control) {
	for _, id := range n.Controls {
		first, _, _ := strings.Cut(id, "_")
		found, known := controls[first]
		if !known {
			found = control{id, true, false} // Kyverno refuses it, which is safer than an exception to every control.
		}
		if !slices.Contains(all, found) {
			all = append(all, found)
		}
	}
	return all
}

func (n Need) controlNames() (all []string) {
	for _, c := range n.failing() {
		all = append(all, c.name)
	}
	return all
}

func (n Need) exclusions() (all []any) {
	var images []string
	for _, container := range n.containers() {
		images = append(images, container.Image)
	}
	for _, c := range n.failing() {
		if c.pod {
			all = append(all, map[string]any{"controlName": c.name})
		}
		if c.containers {
			all = append(all, map[string]any{"controlName": c.name, "images": slices.Compact(slices.Sorted(slices.Values(images)))})
		}
	}
	return all
}
