package propose

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy/azure"
	"github.com/willrun/willrun/internal/policy/gatekeeper"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/yamledit"
)

// constraintException widens one constraint in one namespace.
type constraintException struct {
	remedy.Exception
	// declared are the parameters that the constraint's template has.
	declared       map[string]any
	allowed, costs words
	answers        []finding.Finding
}

func (in Input) newException(constraint *unstructured.Unstructured, namespace string) *constraintException {
	e := &constraintException{Exception: remedy.Exception{Namespace: namespace, Constraint: constraint, Parameters: map[string]any{}}}
	maps.Copy(e.Parameters, asMap(field(constraint.Object, "spec", "parameters")))
	templates := schema.GroupKind{Group: gatekeeper.TemplateGroup, Kind: "ConstraintTemplate"}
	template := in.Cluster.Get(templates, "", strings.ToLower(constraint.GetKind()))
	if content, isCustom := template.(*unstructured.Unstructured); isCustom {
		e.declared = asMap(field(content.Object, "spec", "crd", "spec", "validation", "openAPIV3Schema", "properties"))
	}
	return e
}

func (e *constraintException) remedy() remedy.Remedy {
	e.Allows = fmt.Sprintf("in namespace %s, %s", e.Namespace, e.allowed)
	subject := "constraint " + e.Constraint.GetName()
	if id, byAzure := azure.Installed(e.Constraint); id != "" {
		subject = "Azure Policy assignment " + path.Base(id)
	} else if byAzure {
		subject = "its Azure Policy assignment"
	}
	summary := fmt.Sprintf("let %s allow, %s", subject, e.Allows)
	return remedy.Remedy{Summary: summary, Cost: strings.Join(e.costs, " "), Answers: e.answers, Exception: &e.Exception}
}

// parameter returns the one of the names that this template uses, or "".
func (e *constraintException) parameter(names ...string) string {
	for _, name := range names {
		if e.declared[name] != nil || e.Parameters[name] != nil {
			return name
		}
	}
	return ""
}

// add puts an item in a list parameter, and reports whether it was new.
func (e *constraintException) add(parameter, item string) bool {
	if listed := texts(e.Parameters[parameter]); slices.Contains(listed, item) || slices.Contains(listed, "*") {
		return false
	}
	e.Parameters[parameter] = append(asList(e.Parameters[parameter]), item)
	return true
}

func (e *constraintException) hostPaths(w *workload) {
	for _, volume := range w.Pod.Spec.Volumes {
		if volume.HostPath == nil {
			continue
		}
		wanted, readOnly := path.Clean(volume.HostPath.Path), true
		writes := func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name && !mount.ReadOnly }
		for _, container := range containers(&w.Pod.Spec) {
			readOnly = readOnly && !slices.ContainsFunc(container.VolumeMounts, writes)
		}
		allowed := asList(e.Parameters["allowedHostPaths"])
		if slices.ContainsFunc(allowed, func(entry any) bool {
			prefix := strings.TrimSuffix(fmt.Sprint(asMap(entry)["pathPrefix"]), "/") + "/"
			return strings.HasPrefix(wanted+"/", prefix) && (readOnly || asMap(entry)["readOnly"] != true)
		}) {
			continue
		}
		e.Parameters["allowedHostPaths"] = append(allowed, map[string]any{"pathPrefix": wanted, "readOnly": readOnly})
		e.allowed.add("host path " + wanted + map[bool]string{true: " (read-only)", false: " (writable)"}[readOnly])
		if wanted == "/" {
			e.costs.add("The path / is every file of the node.")
		} else if !readOnly {
			e.costs.add("A path is opened with all that lies under it.")
			e.costs.add("Where the program only reads, mount it readOnly and run fix again.")
		}
	}
}

func (e *constraintException) hostNetwork(w *workload) {
	if name := cmp.Or(e.parameter("allowHostNetwork"), "hostNetwork"); w.Pod.Spec.HostNetwork && e.Parameters[name] != true {
		e.Parameters[name] = true
		e.allowed.add("the host's network")
	}
	var ports []float64
	for _, container := range containers(&w.Pod.Spec) {
		for _, port := range container.Ports {
			if w.Pod.Spec.HostNetwork || port.HostPort != 0 {
				ports = append(ports, float64(cmp.Or(port.HostPort, port.ContainerPort)))
			}
		}
	}
	lowest, highest := cmp.Or(e.parameter("minPort"), "min"), cmp.Or(e.parameter("maxPort"), "max")
	from, _ := e.Parameters[lowest].(float64)
	to, _ := e.Parameters[highest].(float64)
	if len(ports) == 0 || from <= slices.Min(ports) && slices.Max(ports) <= to {
		return
	}
	if to > 0 {
		ports = append(ports, from, to)
	}
	e.Parameters[lowest], e.Parameters[highest] = slices.Min(ports), slices.Max(ports)
	e.allowed.add(fmt.Sprintf("host ports %v to %v", slices.Min(ports), slices.Max(ports)))
}

func (e *constraintException) capabilities(w *workload) {
	for _, container := range containers(&w.Pod.Spec) {
		for _, name := range added(container.SecurityContext) {
			if e.add("allowedCapabilities", string(name)) {
				e.allowed.add("the capability " + string(name))
			}
		}
	}
}

func (e *constraintException) volumeTypes(w *workload) {
	var types []string
	for _, volume := range w.Pod.Spec.Volumes {
		for name := range asMap(yamledit.Plain(volume.VolumeSource)) {
			types = append(types, name)
		}
	}
	if mounts := w.Pod.Spec.AutomountServiceAccountToken; mounts == nil || *mounts {
		types = append(types, "projected") // The service account's token.
	}
	for _, name := range types {
		if e.add("volumes", name) {
			e.allowed.add("volumes of type " + name)
		}
	}
}

// namingLabels tell an application's pods from others, the likeliest first.
var namingLabels = []string{"app.kubernetes.io/name", "app", "k8s-app", "name"}

// exempting is for constraints that have no degrees. It names the images that need what is forbidden or, where the
// template takes none, their pods' label.
func exempting(what string, needs func(*corev1.PodSpec, *corev1.Container) bool) func(*constraintException, *workload) {
	return func(e *constraintException, w *workload) {
		for _, container := range containers(&w.Pod.Spec) {
			parameter := e.parameter("exemptImages", "excludedImages")
			label := slices.IndexFunc(namingLabels, func(key string) bool { return w.Pod.Labels[key] != "" })
			switch {
			case !needs(&w.Pod.Spec, container):
			case parameter != "":
				if e.add(parameter, container.Image) {
					e.allowed.add(what + " for the image " + container.Image)
					e.costs.add("The exception names the image with its tag, so renew it with each upgrade.")
				}
			case label >= 0:
				key, value := namingLabels[label], w.Pod.Labels[namingLabels[label]]
				if text := fmt.Sprintf("%s for pods labelled %s=%s", what, key, value); !slices.Contains(e.allowed, text) {
					others := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}}
					e.Only = append(e.Only, others)
					e.allowed.add(text)
					e.costs.add("Whoever may create pods in the namespace can set that label.")
				}
			}
		}
	}
}
