// Package change compares what two revisions of the inputs install: which applications differ, and what is deleted.
package change

import (
	"bytes"
	"cmp"
	"reflect"

	"github.com/tidwall/gjson"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
)

// sent is an object as one application sends it.
type sent struct {
	*manifest.Object
	key install.Key
	// step is nil for an Application that an ApplicationSet generates.
	step *install.Step
	// sender installs it. It is empty for plain objects.
	sender string
}

// isLasting is false for a hook, and for what an installer only creates, such as a release's namespace.
func (s sent) isLasting() bool {
	step := s.step
	return step == nil || step.Hook == "" && step.IfExists != install.Keep && step.IfExists != install.Skip
}

// revision is a plan, indexed.
type revision struct {
	*render.Plan
	// objects are in the plan's order, and byKey has the last sending of each.
	objects []sent
	byKey   map[install.Key]sent
	// applications has the objects that reports count to each, and sends how many each sender sends.
	applications map[string][]sent
	sends        map[string]int
}

// scopes holds the custom kinds that a plan defines, and whether each is cluster-wide.
type scopes map[schema.GroupKind]bool

func scopesIn(plans ...*render.Plan) scopes {
	defined := scopes{}
	for _, plan := range plans {
		for _, step := range plan.Steps {
			for _, object := range step.Objects {
				if install.IsCRD(object) {
					scope := gjson.GetBytes(object.JSON, "spec.scope").Str
					defined[install.DefinedKind(object)] = scope == string(apiextensionsv1.ClusterScoped)
				}
			}
		}
	}
	return defined
}

func (s scopes) keyOf(c *cluster.Cluster, object *manifest.Object, namespace string) install.Key {
	key := install.KeyOf(object, cmp.Or(namespace, "default"))
	isClusterWide, isDefined := s[key.GroupKind]
	if !isDefined {
		api, isServed := c.API(object.GVK)
		isClusterWide = isServed && !api.Namespaced
	}
	if isClusterWide {
		key.Namespace = ""
	}
	key.Name = cmp.Or(key.Name, gjson.GetBytes(object.JSON, "metadata.generateName").Str)
	return key
}

func newRevision(plan *render.Plan, c *cluster.Cluster, defined scopes) *revision {
	r := &revision{Plan: plan, byKey: map[install.Key]sent{}, applications: map[string][]sent{}, sends: map[string]int{}}
	add := func(one sent, application string) {
		if _, isSent := r.byKey[one.key]; !isSent || one.isLasting() {
			r.byKey[one.key] = one
		}
		r.objects, r.applications[application] = append(r.objects, one), append(r.applications[application], one)
		if one.isLasting() {
			r.sends[one.sender]++
		}
	}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		for _, objects := range [][]*manifest.Object{step.Objects, step.Unserved} {
			for _, object := range objects {
				add(sent{object, defined.keyOf(c, object, step.Namespace), step, step.Application}, plan.ApplicationOf(*step, object))
			}
		}
	}
	for _, name := range sortedKeys(plan.Resources) {
		resource := plan.Resources[name]
		if _, isSent := r.byKey[resource.Key]; !isSent && resource.Parent != nil {
			add(sent{resource.Object, resource.Key, nil, resource.Parent.Key.String()}, name)
		}
	}
	delete(r.applications, "")
	return r
}

// sameJSON does not mind the order of keys.
func sameJSON(a, b []byte) bool {
	return bytes.Equal(a, b) || reflect.DeepEqual(gjson.ParseBytes(a).Value(), gjson.ParseBytes(b).Value())
}

func sameAt(a, b *manifest.Object, path string) bool {
	return sameJSON([]byte(gjson.GetBytes(a.JSON, path).Raw), []byte(gjson.GetBytes(b.JSON, path).Raw))
}
