package profile

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// podSpecOf returns nil for an object that makes no pods.
func podSpecOf(workload kube.Object) *corev1.PodSpec {
	if template := kube.TemplateOf(workload); template != nil {
		return &template.Spec
	}
	return nil
}

// containersOf gives the variable containers: the init containers and the others. The pod may be nil.
func containersOf(pod *corev1.PodSpec) (any, error) {
	all := []corev1.Container{}
	if pod != nil {
		all = append(append(all, pod.InitContainers...), pod.Containers...)
	}
	return asJSON(all)
}

func selects(pod *corev1.PodSpec, node *corev1.Node) bool {
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *pod}).Match(node)
	return selected && (pod.NodeName == "" || pod.NodeName == node.Name)
}

func tolerates(pod *corev1.PodSpec, node *corev1.Node) bool {
	applies := func(taint *corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectNoExecute || taint.Effect == corev1.TaintEffectNoSchedule && pod.NodeName == ""
	}
	_, kept := corev1helpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Tolerations, applies, false)
	return !kept
}

// environment follows the kubelet's makeEnvironmentVariables. What cannot be known or shown is a marker.
func (v *View) environment(namespace string, pod *corev1.PodSpec, container corev1.Container) (map[string]any, error) {
	env := map[string]any{}
	for _, source := range container.EnvFrom {
		var data map[string]any
		var err error
		if source.ConfigMapRef != nil {
			data, err = v.data(configMapKind.Kind, namespace, source.ConfigMapRef.Name)
		} else if source.SecretRef != nil {
			data, err = v.data(secretKind.Kind, namespace, source.SecretRef.Name)
		}
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			env[source.Prefix+key] = value
		}
	}
	fields := map[string]string{"metadata.namespace": namespace, "spec.serviceAccountName": cmp.Or(pod.ServiceAccountName, "default")}
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			env[variable.Name] = expand(variable.Value, env)
		case from.ConfigMapKeyRef != nil:
			data, err := v.data(configMapKind.Kind, namespace, from.ConfigMapKeyRef.Name)
			if value, found := data[from.ConfigMapKeyRef.Key]; found {
				env[variable.Name] = value
			} else if err != nil {
				env[variable.Name] = redact.Marker
			}
		case from.FieldRef != nil:
			env[variable.Name] = cmp.Or(fields[from.FieldRef.FieldPath], redact.Marker)
		default:
			env[variable.Name] = redact.Marker
		}
	}
	return env, nil
}

// expand replaces $(NAME). Text that takes in a hidden value is hidden.
func expand(text string, env map[string]any) string {
	var replacements []string
	for name, value := range env {
		if value, _ := value.(string); strings.Contains(text, "$("+name+")") {
			if redact.Is(value) {
				return redact.Marker
			}
			replacements = append(replacements, "$("+name+")", value)
		}
	}
	return strings.NewReplacer(replacements...).Replace(text)
}

// flagsOf reads --name=value, --name value and --name. The values of a repeated flag are joined by commas.
func flagsOf(container corev1.Container, env map[string]any) map[string]any {
	flags := map[string]any{}
	words := slices.Concat(container.Command, container.Args)
	for i, word := range words {
		if !strings.HasPrefix(word, "-") {
			continue
		}
		name, value, assigns := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if !assigns && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			value = words[i+1]
		} else if !assigns {
			value = "true"
		}
		value = expand(value, env)
		if earlier, repeated := flags[name].(string); repeated && (redact.Is(value) || redact.Is(earlier)) {
			value = redact.Marker
		} else if repeated {
			value = earlier + "," + value
		}
		flags[name] = value
	}
	return flags
}
