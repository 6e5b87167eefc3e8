package kyverno

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Need is one object that one rule denies.
type Need struct {
	Policy finding.Object
	Rule   string
	// Controls are the checks that fail, if it is a rule of Pod Security.
	Controls []string
	Object   finding.Object
	// Generated means that the object's name is only the start of the real one.
	Generated bool
	// Pod is nil unless the object makes pods, and Label is then the key of one that tells them from others, or "".
	Pod   *corev1.PodTemplateSpec
	Label string
}

// Exception is a PolicyException that meets a need, and little else.
type Exception struct {
	Content map[string]any
	// Allows says what it admits, and Cost what its approver should know.
	Allows, Cost string
}

// target is objects of one kind, by a name that may end in a star.
type target struct{ kind, name string }

func (n Need) targets() []target {
	own := target{n.Object.Kind, n.Object.Name}
	// The API server shortens a prefix before it adds its random characters.
	prefix := n.Object.Name + "-"
	if n.Generated {
		own.name, prefix = own.name+"*", n.Object.Name
	}
	made := prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + "*"
	switch {
	case n.Pod == nil || own.kind == "Pod":
		return []target{own}
	case own.kind == "Deployment":
		return []target{own, {"ReplicaSet", made}, {"Pod", made}}
	case own.kind == "CronJob":
		return []target{own, {"Job", made}, {"Pod", made}}
	}
	return []target{own, {"Pod", made}}
}

// Except returns the exception for a need, or says why Kyverno would not honour one.
func Except(c *cluster.Cluster, n Need) (*Exception, error) {
	index := slices.IndexFunc(policyKinds, func(kind schema.GroupKind) bool { return kind.Kind == n.Policy.Kind })
	if index < 0 || c.Get(policyKinds[index], n.Policy.Namespace, n.Policy.Name) == nil {
		return nil, fmt.Errorf("%s is not known", n.Policy)
	}
	source, classic := c.Get(policyKinds[index], n.Policy.Namespace, n.Policy.Name), policyKinds[index].Group == classicGroup
	settings, namespace := readSettings(c), n.Object.Namespace
	if wanted := settings.exceptionNamespace; wanted != "" && wanted != "*" {
		namespace = wanted
	} else if namespace == "" {
		namespace = settings.namespace
	}
	if why := settings.refusesException(classic, namespace); why != "" {
		return nil, errors.New(why)
	}
	bounds, err := n.bounds(ruleText(source, n.Rule))
	if err != nil {
		return nil, err
	}
	spec, version := n.celSpec(bounds), source.GetObjectKind().GroupVersionKind().Version
	if classic {
		spec, version = n.classicSpec(bounds), "v2"
		if _, served := c.API(exceptionsKind(true).WithVersion(version)); !served && c.Definition(exceptionsKind(true)) != nil {
			version = "v2beta1"
		}
	}
	e := &Exception{Allows: n.describe(bounds), Content: map[string]any{
		"apiVersion": exceptionsKind(classic).Group + "/" + version, "kind": exceptionKind,
		"metadata": map[string]any{"name": n.exceptionName(), "namespace": namespace}, "spec": spec,
	}}
	e.Cost = "Whoever may create objects of that name there gets the same."
	if !settings.controllerKnown {
		e.Cost += " Kyverno honours it only if it runs with --enablePolicyException and with an --exceptionNamespace that takes in " +
			namespace + ", which is not known."
	}
	return e, nil
}

func ruleText(source kube.Object, name string) string {
	spec := gjson.GetBytes(encode(source), "spec")
	for _, rule := range spec.Get("rules").Array() {
		if rule.Get("name").Str == name {
			return rule.Raw
		}
	}
	return spec.Raw
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// exceptionName ends in a digest, since the exceptions of all namespaces may have to share one.
func (n Need) exceptionName() string {
	const longest = 54
	name := notInNames.ReplaceAllString(strings.ToLower(n.Object.Name+"-"+n.Policy.Name), "-")
	// Clusters hold exceptions by these names, so what goes into the digest never changes.
	type digested struct {
		Kind      string `json:"kind"`
		Namespace string `json:"namespace,omitempty"`
		Name      string `json:"name"`
	}
	sum := sha256.Sum256(encode([]any{digested(n.Object), digested(n.Policy), n.Rule, n.Controls}))
	return fmt.Sprintf("%s-%.4x", strings.Trim(name[:min(len(name), longest)], "-"), sum)
}

func (n Need) describe(bounds []bound) string {
	what := n.Policy.String()
	if n.Rule != "" {
		what = "rule " + n.Rule + " of " + what
	}
	if controls := n.controlNames(); len(controls) > 0 {
		what = strings.Join(controls, ", ") + " in " + what
	}
	var limits []string
	for _, b := range bounds {
		if b.allows != "" {
			limits = append(limits, b.allows)
		}
	}
	if len(limits) > 0 {
		what += ", for " + strings.Join(limits, " and ") + " only"
	}
	return fmt.Sprintf("%s past %s", n.Object, what)
}

func (n Need) classicSpec(bounds []bound) map[string]any {
	var filters, conditions []any
	for _, t := range n.targets() {
		resources := map[string]any{"kinds": []any{t.kind}, "names": []any{t.name}}
		if n.Object.Namespace != "" {
			resources["namespaces"] = []any{n.Object.Namespace}
		}
		if t.kind == "Pod" && n.Label != "" {
			resources["selector"] = map[string]any{"matchLabels": map[string]any{n.Label: n.Pod.Labels[n.Label]}}
		}
		filters = append(filters, map[string]any{"resources": resources})
	}
	rules := reportedAs(n.Rule)
	if n.Pod == nil || n.Object.Kind == "Pod" {
		rules = rules[2:]
	} else if n.Object.Kind != "CronJob" {
		rules = rules[1:]
	}
	slices.Reverse(rules)
	policy := strings.TrimPrefix(n.Policy.Namespace+"/"+n.Policy.Name, "/")
	spec := map[string]any{
		"exceptions": []any{map[string]any{"policyName": policy, "ruleNames": rules}}, "match": map[string]any{"any": filters},
	}
	for _, b := range bounds {
		const pod = "(request.object.spec.jobTemplate.spec.template.spec || request.object.spec.template.spec || request.object.spec)"
		count := "{{ length((" + pod + "." + b.beyond + ") || `[]`) }}"
		conditions = append(conditions, map[string]any{"key": count, "operator": "Equals", "value": 0})
	}
	if len(conditions) > 0 {
		spec["conditions"] = map[string]any{"all": conditions}
	}
	if exclusions := n.exclusions(); len(exclusions) > 0 {
		spec["podSecurity"] = exclusions
	}
	return spec
}

func (n Need) celSpec(bounds []bound) map[string]any {
	var alternatives []string
	for _, t := range n.targets() {
		test := fmt.Sprintf("object.kind == '%s' && object.metadata.name == '%s'", t.kind, t.name)
		if prefix, isPattern := strings.CutSuffix(t.name, "*"); isPattern {
			test = fmt.Sprintf("object.kind == '%s' && object.metadata.name.startsWith('%s')", t.kind, prefix)
		}
		if t.kind == "Pod" && n.Label != "" {
			test += fmt.Sprintf(" && object.metadata.?labels[?'%s'].orValue('') == '%s'", n.Label, n.Pod.Labels[n.Label])
		}
		alternatives = append(alternatives, test)
	}
	var conditions []any
	add := func(name, expression string) {
		conditions = append(conditions, map[string]any{"name": name, "expression": expression})
	}
	if n.Object.Namespace != "" {
		add("namespace", fmt.Sprintf("object.metadata.?namespace.orValue('') == '%s'", n.Object.Namespace))
	}
	add("object", strings.Join(alternatives, " || "))
	for _, b := range bounds {
		const pod = "[object.kind == 'Pod' ? object.spec : object.kind == 'CronJob' ? object.spec.jobTemplate.spec.template.spec : " +
			"object.spec.template.spec]"
		add(b.name, pod+".all(pod, "+b.within+")")
	}
	return map[string]any{"policyRefs": []any{map[string]any{"kind": n.Policy.Kind, "name": n.Policy.Name}}, "matchConditions": conditions}
}

func (n Need) containers() []corev1.Container {
	if n.Pod == nil {
		return nil
	}
	return slices.Concat(n.Pod.Spec.InitContainers, n.Pod.Spec.Containers)
}
