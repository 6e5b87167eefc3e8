package rules

import (
	"slices"

	"github.com/tidwall/gjson"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Origin is an object as the user wrote it. Every finding is attributed to one.
type Origin struct {
	Written *manifest.Object
	// ID has the namespace that the object will be in.
	ID cluster.ID
}

// Name is the object's name in findings.
func (o Origin) Name() finding.Object {
	name := o.ID.Object()
	if name.Name == "" {
		name.Name = gjson.GetBytes(o.Written.JSON, "metadata.generateName").Str
	}
	return name
}

// Attribute completes findings whose fields are relative to the path prefix.
func (o Origin) Attribute(stage finding.Stage, prefix string, findings []finding.Finding) []finding.Finding {
	var attributed []finding.Finding
	for _, found := range findings {
		if prefix != "" && found.Field != "" {
			found.Field = prefix + "." + found.Field
		}
		found.Stage, found.Object = stage, o.Name()
		found.Location = finding.Location(o.Written.Locate(found.Field))
		attributed = append(attributed, found)
	}
	return attributed
}

// PodSpec returns the spec of a workload's pods, which does not exist for any other object.
func (o Origin) PodSpec() gjson.Result {
	if !MakesPods(o.ID) {
		return gjson.Result{}
	}
	return gjson.GetBytes(o.Written.JSON, kube.InTemplate(o.ID.Kind, "spec"))
}

// Commands returns the text of what a workload's containers are told to do.
func (o Origin) Commands() string {
	return o.PodSpec().Get(`[containers.#.[command,args,env.#.value],initContainers.#.[command,args,env.#.value]]`).Raw
}

// MakesPods reports whether an object is a Pod or one of Kubernetes' own workloads.
func MakesPods(id cluster.ID) bool {
	if slices.Contains([]string{"Deployment", "ReplicaSet", "DaemonSet", "StatefulSet"}, id.Kind) {
		return id.Group == "apps" || id.Group == "extensions"
	}
	return Finishes(id)
}

// Finishes reports whether a workload's pods end by themselves.
func Finishes(id cluster.ID) bool {
	return id.Group == "batch" && (id.Kind == "Job" || id.Kind == "CronJob") || id.Group == "" && id.Kind == "Pod"
}

// Sent is an object of the input.
type Sent struct {
	Origin
	// Step counts the installer's steps, and IsHook marks one that must finish before the next.
	Step   int
	IsHook bool
	// IsAwaited marks a step whose workloads must be healthy before the application's next.
	IsAwaited bool
	// Application is the release or installer that sends it. It is empty for the inputs' plain objects.
	Application string
}

// Input lists what is being installed, in the installer's order. It is nil for a check of what is installed already.
type Input func() []Sent

// Objects returns the input's objects.
func (in Input) Objects() []Sent {
	if in == nil {
		return nil
	}
	return in()
}

// Has reports whether the input brings an object, at any step.
func (in Input) Has(id cluster.ID) bool {
	return slices.ContainsFunc(in.Objects(), func(sent Sent) bool { return sent.ID == id })
}

// rolesAndBindings returns the last that is sent first, since it is the one that stays.
func (in Input) rolesAndBindings() (objects []kube.Object) {
	for _, sent := range slices.Backward(in.Objects()) {
		if sent.ID.Group != rbacv1.GroupName {
			continue
		}
		// Admission has reported one that cannot be decoded.
		if object, _, err := kube.Decode(sent.Written.GVK, sent.Written.JSON); err == nil {
			object.SetNamespace(sent.ID.Namespace)
			objects = append(objects, object)
		}
	}
	return objects
}
