package start

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/fieldpath"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/rules"
)

// dataReads are what dataOf reads. The rule config-missing gives their gaps.
func dataReads() []rules.Read {
	return []rules.Read{
		{Kind: configMapKind, IfUnread: rules.NoGap, ValuesAtHand: true},
		{Kind: secretKind, IfUnread: rules.NoGap, ValuesAtHand: true},
	}
}

// data is what a ConfigMap or a Secret holds. A ConfigMap's binary data can be files, and no variables.
type data struct {
	id           cluster.ID
	text, binary map[string]string
}

// dataOf returns nil for an object that is missing, was not read, or is optional: the pod is then meant to do with what there is.
func (p *Pod) dataOf(v *rules.View, kind schema.GroupKind, name string, optional *bool) *data {
	if ptr.Deref(optional, false) || name == "" {
		return nil
	}
	d := &data{id: cluster.ID{GroupKind: kind, Namespace: p.Workload.Namespace, Name: name}}
	switch object := v.Get(kind, d.id.Namespace, name).(type) {
	case *corev1.ConfigMap:
		d.text, d.binary = object.Data, asText(object.BinaryData)
	case *corev1.Secret:
		if object.Type == corev1.SecretTypeServiceAccountToken {
			return nil // The token controller fills it in.
		}
		d.text = asText(object.Data)
	}
	if len(d.text)+len(d.binary) == 0 {
		return nil // An empty one waits for something to fill it.
	}
	return d
}

func asText(values map[string][]byte) map[string]string {
	text := make(map[string]string, len(values))
	for key, value := range values {
		text[key] = string(value)
	}
	return text
}

// variable is one of a container's environment.
type variable struct {
	// value counts only if isKnown is set.
	value   string
	isKnown bool
	// field is relative to the container, and source is the key that the value comes from, or "".
	field, source string
}

// environment follows the kubelet's makeEnvironmentVariables, as far as the manifest and the API objects decide it.
type environment struct {
	variables map[string]variable
	// isOpen is set if it takes variables from an object that is not known.
	isOpen bool
}

func (p *Pod) environmentOf(v *rules.View, container *corev1.Container) environment {
	e := environment{variables: map[string]variable{}}
	for i, from := range container.EnvFrom {
		var d *data
		if ref := from.ConfigMapRef; ref != nil {
			d = p.dataOf(v, configMapKind, ref.Name, ref.Optional)
		} else if ref := from.SecretRef; ref != nil {
			d = p.dataOf(v, secretKind, ref.Name, ref.Optional)
		}
		if d == nil {
			e.isOpen = true
			continue
		}
		for key := range d.text {
			e.variables[from.Prefix+key] = d.variable(key, fmt.Sprintf("envFrom[%d]", i))
		}
	}
	for i, written := range container.Env {
		next := variable{field: fmt.Sprintf("env[%d]", i)}
		switch from := written.ValueFrom; {
		case from == nil:
			next.value, next.isKnown = e.expand(written.Value)
		case from.ConfigMapKeyRef != nil:
			ref := from.ConfigMapKeyRef
			next = p.dataOf(v, configMapKind, ref.Name, ref.Optional).variable(ref.Key, next.field)
		case from.SecretKeyRef != nil:
			ref := from.SecretKeyRef
			next = p.dataOf(v, secretKind, ref.Name, ref.Optional).variable(ref.Key, next.field)
		case from.FieldRef != nil:
			next.value, next.isKnown = p.ownMetadata(from.FieldRef.FieldPath)
		}
		e.variables[written.Name] = next
	}
	return e
}

func (d *data) variable(key, field string) variable {
	if d == nil {
		return variable{field: field}
	}
	value, exists := d.text[key]
	return variable{value: value, isKnown: exists && !redact.Is(value), field: field, source: fmt.Sprintf("key %s of %s", key, d.id)}
}

// addedLater matches the labels and annotations that controllers and the kubelet give a pod.
var addedLater = regexp.MustCompile(`(kubernetes|k8s)\.io/|^(pod-template-|controller-|job-name$)`)

// ownMetadata knows the labels and annotations that the user writes.
func (p *Pod) ownMetadata(path string) (value string, isKnown bool) {
	_, key, isEntry := fieldpath.SplitMaybeSubscriptedPath(path)
	if !isEntry || addedLater.MatchString(key) && !strings.HasPrefix(key, "app.kubernetes.io/") {
		return "", false
	}
	value, err := fieldpath.ExtractFieldPathAsString(p.Pod, path)
	return value, err == nil && !redact.Is(value)
}

// setByOthers matches the variables of Services and of an indexed Job.
var setByOthers = regexp.MustCompile(`_SERVICE_HOST$|_PORT($|_)|^JOB_COMPLETION_INDEX$`)

// lookUp returns a variable, and whether it may be set at all.
func (e environment) lookUp(name string) (variable, bool) {
	found, isSet := e.variables[name]
	return found, isSet || e.isOpen || setByOthers.MatchString(name)
}

// longestExpansion is above all that a process can be given. Variables that repeat each other would otherwise fill the memory.
const longestExpansion = 1 << 20

// expand replaces each $(NAME) as the kubelet does in a command or a variable.
func (e environment) expand(text string) (expanded string, isKnown bool) {
	isKnown = !redact.Is(text)
	length := 0
	expanded = expansion.Expand(text, func(name string) string {
		found, maySet := e.lookUp(name)
		if !maySet {
			return "$(" + name + ")"
		}
		if isKnown = isKnown && found.isKnown; length > longestExpansion {
			return ""
		}
		length += len(found.value)
		return found.value
	})
	return expanded, isKnown
}
