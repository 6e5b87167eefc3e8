package kyverno

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
)

// bound holds an exception to what the pod asks for today, where a rule is about something that has degrees.
type bound struct {
	name, allows string
	// beyond is JMESPath from a pod's spec to whatever exceeds it, and within CEL that is true if nothing in "pod" does.
	beyond, within string
}

const (
	allContainers   = "[containers, initContainers, ephemeralContainers][]"
	everyContainer  = "(pod.containers + pod.?initContainers.orValue([]) + pod.?ephemeralContainers.orValue([])).all(c, %s)"
	unquotableRunes = "'\"`\\{}$\n"
)

func (n Need) bounds(rule string) (all []bound, err error) {
	if n.Pod == nil {
		return nil, nil
	}
	about := strings.ToLower(rule)
	if len(n.Controls) > 0 {
		about = strings.ToLower(strings.Join(n.Controls, " "))
	}
	quote := func(text string) string {
		if strings.ContainsAny(text, unquotableRunes) {
			err = fmt.Errorf("%q cannot be written into a condition", text)
		}
		return "'" + text + "'"
	}
	if strings.Contains(about, "hostpath") || strings.Contains(about, "volumes") {
		all = append(all, n.hostPathBounds(quote)...)
	}
	if strings.Contains(about, "restrictedvolumes") || strings.Contains(about, "volumes") && !strings.Contains(about, "hostpath") {
		all = append(all, n.volumeTypeBound())
	}
	mentioned := func(word string) bool { return strings.Contains(about, word) }
	if slices.ContainsFunc([]string{"hostnamespaces", "hostnetwork", "hostpid", "hostipc"}, mentioned) {
		all = append(all, n.hostNamespaceBounds()...)
	}
	var capabilities, quoted, ports []string
	for _, container := range n.containers() {
		if context := container.SecurityContext; context != nil && context.Capabilities != nil {
			for _, name := range context.Capabilities.Add {
				if !slices.Contains(capabilities, string(name)) {
					capabilities, quoted = append(capabilities, string(name)), append(quoted, quote(string(name)))
				}
			}
		}
		for _, port := range container.Ports {
			if port.HostPort != 0 || n.Pod.Spec.HostNetwork {
				ports = append(ports, strconv.Itoa(int(cmp.Or(port.HostPort, port.ContainerPort))))
			}
		}
	}
	if strings.Contains(about, "capabilities") {
		b := bound{
			name: "capabilities", allows: "no added capability",
			beyond: allContainers + ".securityContext.capabilities.add[]",
			within: fmt.Sprintf(everyContainer,
				"c.?securityContext.?capabilities.?add.orValue([]).all(name, name in ["+strings.Join(quoted, ", ")+"])"),
		}
		if len(quoted) > 0 {
			b.allows = "the capability " + strings.Join(capabilities, ", ")
			b.beyond += " | [?!contains([" + strings.Join(quoted, ", ") + "], @)]"
		}
		all = append(all, b)
	}
	if list := strings.Join(ports, ", "); strings.Contains(about, "hostport") && list != "" {
		all = append(all, bound{
			name: "host-ports", allows: "host port " + list,
			beyond: allContainers + ".ports[].hostPort | [?!contains(`[0, " + list + "]`, @)]",
			within: fmt.Sprintf(everyContainer, "c.?ports.orValue([]).all(port, port.?hostPort.orValue(0) in [0, "+list+"])"),
		})
	}
	return all, err
}

// plainVolumes are the keys of a volume that Pod Security's restricted level allows. Admission and controllers add such volumes.
var plainVolumes = []string{
	"name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "persistentVolumeClaim", "projected", "secret",
}

func (n Need) volumeTypeBound() bound {
	var others []string
	for _, volume := range n.Pod.Spec.Volumes {
		for key := range gjson.ParseBytes(encode(volume)).Map() {
			if !slices.Contains(plainVolumes, key) && !slices.Contains(others, key) {
				others = append(others, key)
			}
		}
	}
	list := "['" + strings.Join(slices.Concat(plainVolumes, others), "', '") + "']"
	b := bound{
		name: "volume-types", beyond: "volumes[].keys(@)[] | [?!contains(" + list + ", @)]",
		within: "pod.?volumes.orValue([]).all(v, v.all(key, key in " + list + "))",
	}
	if others = slices.DeleteFunc(others, func(key string) bool { return key == "hostPath" }); len(others) > 0 {
		b.allows = "volumes of type " + strings.Join(others, ", ")
	}
	return b
}

func (n Need) hostNamespaceBounds() []bound {
	var used, unused, tests []string
	for i, field := range []string{"hostNetwork", "hostPID", "hostIPC"} {
		if []bool{n.Pod.Spec.HostNetwork, n.Pod.Spec.HostPID, n.Pod.Spec.HostIPC}[i] {
			used = append(used, field)
		} else {
			unused, tests = append(unused, field), append(tests, "!pod.?"+field+".orValue(false)")
		}
	}
	if len(unused) == 0 {
		return nil
	}
	return []bound{
		{
			name: "host-namespaces", allows: strings.Join(used, ", "), beyond: "[" + strings.Join(unused, ", ") + "] | [?@]",
			within: strings.Join(tests, " && "),
		},
	}
}

func (n Need) hostPathBounds(quote func(string) string) []bound {
	paths := bound{name: "host-paths", beyond: "volumes[?hostPath", within: "pod.?volumes.orValue([]).all(v, !has(v.hostPath)"}
	var allowed, readOnly []string
	for _, volume := range n.Pod.Spec.Volumes {
		if volume.HostPath == nil {
			continue
		}
		name, path, access := quote(volume.Name), quote(volume.HostPath.Path), " (writable)"
		if !slices.ContainsFunc(n.containers(), func(c corev1.Container) bool {
			return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume.Name && !m.ReadOnly })
		}) {
			readOnly, access = append(readOnly, name), " (read-only)"
		}
		allowed = append(allowed, volume.HostPath.Path+access)
		paths.beyond += fmt.Sprintf(" && !(name == %s && hostPath.path == %s)", name, path)
		paths.within += fmt.Sprintf(" || v.name == %s && v.hostPath.path == %s", name, path)
	}
	if paths.beyond, paths.within = paths.beyond+"]", paths.within+")"; len(allowed) > 0 {
		paths.allows = "host path " + strings.Join(allowed, ", ")
	}
	if len(readOnly) == 0 {
		return []bound{paths}
	}
	list := "[" + strings.Join(readOnly, ", ") + "]"
	return []bound{paths, {
		name:   "read-only",
		beyond: allContainers + ".volumeMounts[] | [?contains(" + list + ", name) && !readOnly]",
		within: fmt.Sprintf(everyContainer, "c.?volumeMounts.orValue([]).all(m, !(m.name in "+list+") || m.?readOnly.orValue(false))"),
	}}
}
