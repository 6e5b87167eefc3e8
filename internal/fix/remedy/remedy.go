// Package remedy works out, from a check's findings, the least change to each object or rule that should remove
// them. It neither knows where an object is written nor proves anything.
package remedy

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/yamledit"
)

// Scene is what remedies are worked out from.
type Scene struct {
	// Cluster is as the install leaves it, and Installed, unless it is nil, as it is today.
	Cluster, Installed *cluster.Cluster
	// Findings are those to remove, and Workloads how each workload fares.
	Findings  []finding.Finding
	Workloads []finding.Workload
	// Object returns an object as it is sent, or nil.
	Object func(finding.Object) *manifest.Object
	// Vendors reports whether a workload is a vendor's, which only the cluster's rules can help.
	Vendors func(finding.Object) bool
	// Stiff holds the other workloads that cannot be made to meet a rule.
	Stiff map[finding.Object]bool
	// AllNodes makes a DaemonSet reach every node that it selects.
	AllNodes bool
}

func (s Scene) unchangeable(name finding.Object) bool { return s.Stiff[name] || s.Vendors(name) }

// Remedy is one change, to an object or to a rule of the cluster.
type Remedy struct {
	// Summary is an instruction in a line.
	Summary string
	// Cost is what the change may break that no check can see.
	Cost string
	// Answers are the findings that it is for.
	Answers []finding.Finding

	// Ways are alternative changes to Object, the smallest first.
	Object finding.Object
	Ways   [][]Goal
	// Leaves are the nodes that it takes the workload off, since it could never run there.
	Leaves []string
	// HasOutcome means that only the work that its pods do will show that it has helped.
	HasOutcome bool

	// Rule is set in place of those.
	Rule *Rule
}

// Goal is a field with all that it should hold, as plain content.
type Goal struct {
	Field yamledit.Path
	Want  any
}

// Propose returns the remedies that are known for the scene's findings.
func Propose(scene Scene) []Remedy {
	remedies := scene.podSecurity()
	remedies = append(remedies, scene.constraints()...)
	remedies = append(remedies, scene.securityConstraints()...)
	remedies = append(remedies, scene.kyvernoPolicies()...)
	remedies = append(remedies, scene.killedAudits()...)
	for _, found := range scene.Findings {
		if quoting, known := scene.quote(found); known {
			remedies = append(remedies, quoting)
		}
		w := scene.workload(found.Object)
		if w == nil || scene.Vendors(found.Object) {
			continue
		}
		for _, propose := range byCode[found.Code] {
			for _, remedy := range propose(w, found) {
				remedy.Answers = []finding.Finding{found}
				remedies = append(remedies, remedy)
			}
		}
	}
	return remedies
}

var byCode = map[finding.Code][]func(*workload, finding.Finding) []Remedy{
	finding.TaintNotTolerated:     {tolerate},
	finding.NodesMissed:           {tolerate},
	finding.PodAntiAffinity:       {tolerateMore},
	finding.TopologySpreadUnmet:   {tolerateMore},
	finding.HostPortTaken:         {tolerateMore},
	finding.InsufficientResources: {tolerateMore},
	finding.NodeNotSelected:       {renameLabels},
	finding.NoNodeSelected:        {renameLabels},
	finding.PlatformRule:          {selectOS},
	finding.NodeRejectsPod:        {selectOS},
	finding.ImageWrongPlatform:    {selectPlatform},
	finding.QuotaNeedsResources:   {fitResources},
	finding.LimitRangeViolated:    {fitResources},
	finding.InvalidField:          {fitResources},
	finding.RolloutStuck:          {freeRollout},
	finding.QuotaExceeded:         {freeRollout},
	finding.SidecarOutlivesJob:    {setPodMetadata},
	finding.ClaimCannotBind:       {chooseClass},
}

// workload is an object that makes pods.
type workload struct {
	Scene
	name    finding.Object
	content any
	// templatePath leads to pod in the content.
	templatePath yamledit.Path
	pod          corev1.PodTemplateSpec
}

func contentOf(object *manifest.Object) (content any) {
	_ = json.Unmarshal(object.JSON, &content) // An object's JSON is valid.
	return content
}

func convert(from, to any) bool {
	data, err := json.Marshal(from)
	return err == nil && json.Unmarshal(data, to) == nil
}

// TemplatePath leads to the pod template in an object of a kind. A Pod is its own.
func TemplatePath(kind string) (path yamledit.Path) {
	for _, key := range strings.FieldsFunc(kube.TemplatePath(kind), func(r rune) bool { return r == '.' }) {
		path = path.To(key)
	}
	return path
}

// workload returns nil for an object that has no readable pod template.
func (s Scene) workload(name finding.Object) *workload {
	object := s.Object(name)
	if object == nil {
		return nil
	}
	w := &workload{Scene: s, name: name, content: contentOf(object), templatePath: TemplatePath(name.Kind)}
	if template, _ := w.templatePath.In(w.content); !convert(template, &w.pod) || len(w.pod.Spec.Containers) == 0 {
		return nil
	}
	return w
}

// changed returns the goals that turn the pod into what edit makes of a copy.
func (w *workload) changed(edit func(*corev1.PodTemplateSpec)) (goals []Goal) {
	after := w.pod.DeepCopy()
	edit(after)
	fields := []yamledit.Path{{"metadata", "annotations"}, {"spec", "nodeSelector"}, {"spec", "affinity"}, {"spec", "tolerations"}, {"spec", "securityContext"}}
	for i := range containers(&w.pod.Spec) {
		at := yamledit.Path{"spec", "containers", i}
		if i >= len(w.pod.Spec.Containers) {
			at = yamledit.Path{"spec", "initContainers", i - len(w.pod.Spec.Containers)}
		}
		fields = append(fields, at.To("securityContext"), at.To("resources"), at.To("args"))
	}
	old, edited := yamledit.Plain(w.pod), yamledit.Plain(after)
	for _, field := range fields {
		was, _ := field.In(old)
		is, _ := field.In(edited)
		if !reflect.DeepEqual(was, is) && len(asMap(is))+len(asList(is)) > 0 {
			written, _ := w.templatePath.To(field...).In(w.content)
			goals = append(goals, Goal{w.templatePath.To(field...), overlay(written, was, is)})
		}
	}
	return goals
}

// overlay makes in what was written the change from was to is, so that the rest keeps its spelling.
func overlay(written, was, is any) any {
	if written != nil && reflect.DeepEqual(was, is) {
		return written
	}
	switch is := is.(type) {
	case map[string]any:
		entries := map[string]any{}
		maps.Copy(entries, asMap(written))
		for key := range asMap(was) {
			if _, kept := is[key]; !kept {
				delete(entries, key)
			}
		}
		for key, value := range is {
			entries[key] = overlay(entries[key], asMap(was)[key], value)
		}
		return entries
	case []any:
		items := slices.Clone(is)
		for i := range min(len(asList(written)), len(asList(was)), len(is)) {
			items[i] = overlay(asList(written)[i], asList(was)[i], is[i])
		}
		return items
	}
	return is
}

func asMap(value any) map[string]any {
	entries, _ := value.(map[string]any)
	return entries
}

func asList(value any) []any {
	items, _ := value.([]any)
	return items
}

// remedy returns the remedy with those of the ways that change something, or none.
func (w *workload) remedy(summary, cost string, ways ...[]Goal) []Remedy {
	ways = slices.DeleteFunc(ways, func(way []Goal) bool { return len(way) == 0 })
	if len(ways) == 0 {
		return nil
	}
	slices.SortStableFunc(ways, func(a, b []Goal) int { return len(a) - len(b) })
	return []Remedy{{Object: w.name, Summary: summary, Cost: cost, Ways: ways}}
}

// containers returns the containers, and then the init containers.
func containers(spec *corev1.PodSpec) (all []*corev1.Container) {
	for _, list := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// words is a list of phrases without repeats.
type words []string

func (w *words) add(phrases ...string) {
	for _, phrase := range phrases {
		if phrase != "" && !slices.Contains(*w, phrase) {
			*w = append(*w, phrase)
		}
	}
}

func (w words) String() string { return prose.And(w) }
