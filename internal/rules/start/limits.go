package start

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/yamledit"
)

// limit is the limit of a container or of the whole pod.
type limit struct {
	resource.Quantity
	owner, field string
}

// limits leaves out a limit of 0, which means none.
func (p *Pod) limits(name corev1.ResourceName) (all []limit) {
	add := func(limits corev1.ResourceList, owner, path string) {
		if amount := limits[name]; amount.Sign() > 0 {
			all = append(all, limit{amount, owner, path + ".resources.limits." + string(name)})
		}
	}
	if p.Spec.Resources != nil {
		add(p.Spec.Resources.Limits, "the pod", "spec")
	}
	for container, path := range p.containers() {
		add(container.Resources.Limits, "container "+container.Name, path)
	}
	return all
}

// inBytes spells out an amount whose unit is probably not the one that was meant.
func inBytes(amount resource.Quantity) string {
	switch {
	case amount.CmpInt64(1) < 0:
		return amount.String() + ", which is less than one byte"
	case amount.CmpInt64(leastMemory) < 0:
		return amount.String() + ", which is " + prose.Count(int(amount.Value()), "byte")
	}
	return amount.String()
}

// mendUnit gives a container's limit the right unit, and its request too if that has the same slip.
// It goes by what was written, since a parsed 0.5 and 500m are the same.
func mendUnit(name corev1.ResourceName, wrongUnit, rightUnit string) remedy.Func {
	return func(w *remedy.Workload, found finding.Finding) []remedy.Remedy {
		slip := regexp.MustCompile(`^([1-9]\d{1,4})` + wrongUnit + `$`)
		container := containerAt(&w.Pod.Spec, found.Field)
		if container == nil {
			return nil
		}
		isIt := func(other corev1.Container) bool { return other.Name == container.Name }
		at := yamledit.Path{"spec", "containers", slices.IndexFunc(w.Pod.Spec.Containers, isIt)}
		if index := slices.IndexFunc(w.Pod.Spec.InitContainers, isIt); index >= 0 {
			at = yamledit.Path{"spec", "initContainers", index}
		}
		mended := func(list string) string {
			written, _ := w.TemplatePath.To(at...).To("resources", list, string(name)).In(w.Content)
			if match := slip.FindStringSubmatch(fmt.Sprint(written)); match != nil {
				return match[1] + rightUnit
			}
			return ""
		}
		limit, request := mended("limits"), mended("requests")
		if limit == "" {
			return nil
		}
		return w.Propose(fmt.Sprintf("write the %s limit of container %s as %s", name, container.Name, limit), "",
			w.Changed(func(pod *corev1.PodTemplateSpec) {
				resources := containerAt(&pod.Spec, found.Field).Resources
				resources.Limits[name] = resource.MustParse(limit)
				if request != "" {
					resources.Requests[name] = resource.MustParse(request)
				}
			}))
	}
}
