package fix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/values"
)

// Effect is what a change's Helm values do besides what they are for.
type Effect struct {
	Object finding.Object
	// Field has the items of lists by their names. It is empty for an object that the values add.
	Field string
}

// addEffects notes the field that a way is for, and what else it changes.
func (c *Change) addEffects(last *checked, chart *helm.ChartValues, goal Effect, way values.Way) {
	c.goals = appendNew(c.goals, goal)
	for _, effect := range way.Effects {
		other := effect.Object
		name := finding.Object{Kind: other.GVK.Kind, Namespace: cmp.Or(other.Namespace, chart.Release().Namespace), Name: other.Name}
		// Hooks of other events are rendered, but not sent.
		if effect.Field != "" && sent(last.plan, name) == nil {
			continue
		}
		if api, served := last.cluster.API(other.GVK); served && !api.Namespaced {
			name.Namespace = ""
		}
		c.Objects = appendNew(c.Objects, name)
		c.AlsoChanges = appendNew(c.AlsoChanges, Effect{name, effect.Field})
	}
}

// dropIntendedEffects leaves out the fields that a change is for, as when one value gives three workloads the same toleration.
func dropIntendedEffects(changes []Change) {
	intended := map[Effect]bool{}
	for _, change := range changes {
		for _, goal := range change.goals {
			intended[goal] = true
		}
	}
	for i, change := range changes {
		changes[i].AlsoChanges = slices.DeleteFunc(slices.Clone(change.AlsoChanges), func(effect Effect) bool { return intended[effect] })
	}
}

// spelledEffects has a phrase for each object. It leaves out the way to a pod's spec, which says nothing.
func spelledEffects(effects []Effect) string {
	var objects []finding.Object
	fields := map[finding.Object][]string{}
	for _, effect := range effects {
		objects = appendNew(objects, effect.Object)
		field := effect.Field
		if _, inPod, found := strings.Cut(field, "template.spec."); found {
			field = inPod
		}
		fields[effect.Object] = append(fields[effect.Object], field)
	}
	var phrases []string
	for _, object := range objects {
		if fields[object][0] == "" {
			phrases = append(phrases, "adds "+object.String())
		} else {
			phrases = append(phrases, "changes "+listed(fields[object])+" of "+object.String())
		}
	}
	if len(phrases) == 0 {
		return ""
	}
	return "It " + strings.Join(phrases, "; it ") + "."
}
