package remedy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
	"github.com/willrun/willrun/internal/yamledit"
)

// opening widens one constraint in one namespace.
type opening struct {
	Rule
	// declared are the parameters that the constraint's template has.
	declared       map[string]any
	allowed, costs words
	answers        []finding.Finding
}

func (s Scene) newOpening(constraint *unstructured.Unstructured, namespace string) *opening {
	o := &opening{Rule: Rule{Namespace: namespace, Constraint: constraint, Parameters: asMap(field(constraint.Object, "spec", "parameters"))}}
	if o.Parameters == nil {
		o.Parameters = map[string]any{}
	}
	template := s.Cluster.Get(schema.GroupKind{Group: gatekeeper.TemplateGroup, Kind: "ConstraintTemplate"}, "", strings.ToLower(constraint.GetKind()))
	if content, isCustom := template.(*unstructured.Unstructured); isCustom {
		o.declared = asMap(field(content.Object, "spec", "crd", "spec", "validation", "openAPIV3Schema", "properties"))
	}
	return o
}

// parameter returns the one of the names that this template uses, or "".
func (o *opening) parameter(names ...string) string {
	for _, name := range names {
		if o.declared[name] != nil || o.Parameters[name] != nil {
			return name
		}
	}
	return ""
}

// add puts an item in a list parameter, and reports whether it was new.
func (o *opening) add(parameter, item string) bool {
	if listed := texts(o.Parameters[parameter]); slices.Contains(listed, item) || slices.Contains(listed, "*") {
		return false
	}
	o.Parameters[parameter] = append(asList(o.Parameters[parameter]), item)
	return true
}

func (o *opening) hostPaths(w *workload) {
	for _, volume := range w.pod.Spec.Volumes {
		if volume.HostPath == nil {
			continue
		}
		wanted, readOnly := path.Clean(volume.HostPath.Path), true
		for _, container := range containers(&w.pod.Spec) {
			readOnly = readOnly && !slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume.Name && !m.ReadOnly })
		}
		allowed := asList(o.Parameters["allowedHostPaths"])
		if slices.ContainsFunc(allowed, func(entry any) bool {
			prefix := strings.TrimSuffix(fmt.Sprint(asMap(entry)["pathPrefix"]), "/") + "/"
			return strings.HasPrefix(wanted+"/", prefix) && (readOnly || asMap(entry)["readOnly"] != true)
		}) {
			continue
		}
		o.Parameters["allowedHostPaths"] = append(allowed, map[string]any{"pathPrefix": wanted, "readOnly": readOnly})
		o.allowed.add("host path " + wanted + map[bool]string{true: " (read-only)", false: " (writable)"}[readOnly])
		if wanted == "/" {
			o.costs.add("The path / is every file of the node.")
		} else if !readOnly {
			o.costs.add("A path is opened with all that lies under it. Where the program only reads, mount it readOnly and run fix again.")
		}
	}
}

func (o *opening) hostNetwork(w *workload) {
	if name := cmp.Or(o.parameter("allowHostNetwork"), "hostNetwork"); w.pod.Spec.HostNetwork && o.Parameters[name] != true {
		o.Parameters[name] = true
		o.allowed.add("the host's network")
	}
	var ports []float64
	for _, container := range containers(&w.pod.Spec) {
		for _, port := range container.Ports {
			if w.pod.Spec.HostNetwork || port.HostPort != 0 {
				ports = append(ports, float64(cmp.Or(port.HostPort, port.ContainerPort)))
			}
		}
	}
	lowest, highest := cmp.Or(o.parameter("minPort"), "min"), cmp.Or(o.parameter("maxPort"), "max")
	from, _ := o.Parameters[lowest].(float64)
	to, _ := o.Parameters[highest].(float64)
	if len(ports) == 0 || from <= slices.Min(ports) && slices.Max(ports) <= to {
		return
	}
	if to > 0 {
		ports = append(ports, from, to)
	}
	o.Parameters[lowest], o.Parameters[highest] = slices.Min(ports), slices.Max(ports)
	o.allowed.add(fmt.Sprintf("host ports %v to %v", slices.Min(ports), slices.Max(ports)))
}

func (o *opening) capabilities(w *workload) {
	for _, container := range containers(&w.pod.Spec) {
		for _, name := range added(container.SecurityContext) {
			if o.add("allowedCapabilities", string(name)) {
				o.allowed.add("the capability " + string(name))
			}
		}
	}
}

func (o *opening) volumeTypes(w *workload) {
	var types []string
	for _, volume := range w.pod.Spec.Volumes {
		for name := range asMap(yamledit.Plain(volume.VolumeSource)) {
			types = append(types, name)
		}
	}
	if mounts := w.pod.Spec.AutomountServiceAccountToken; mounts == nil || *mounts {
		types = append(types, "projected") // The service account's token.
	}
	for _, name := range types {
		if o.add("volumes", name) {
			o.allowed.add("volumes of type " + name)
		}
	}
}

// namingLabels tell an application's pods from others, the likeliest first.
var namingLabels = []string{"app.kubernetes.io/name", "app", "k8s-app", "name"}

// exempting is for constraints that have no degrees. It names the images that need what is forbidden or, where the
// template takes none, their pods' label.
func exempting(what string, needs func(*corev1.PodSpec, *corev1.Container) bool) func(*opening, *workload) {
	return func(o *opening, w *workload) {
		for _, container := range containers(&w.pod.Spec) {
			parameter := o.parameter("exemptImages", "excludedImages")
			label := slices.IndexFunc(namingLabels, func(key string) bool { return w.pod.Labels[key] != "" })
			switch {
			case !needs(&w.pod.Spec, container):
			case parameter != "":
				if o.add(parameter, container.Image) {
					o.allowed.add(what + " for the image " + container.Image)
					o.costs.add("The exception names the image with its tag, so renew it with each upgrade.")
				}
			case label >= 0:
				key, value := namingLabels[label], w.pod.Labels[namingLabels[label]]
				if text := fmt.Sprintf("%s for pods labelled %s=%s", what, key, value); !slices.Contains(o.allowed, text) {
					o.Only = append(o.Only, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}})
					o.allowed.add(text)
					o.costs.add("Whoever may create pods in the namespace can set that label.")
				}
			}
		}
	}
}
