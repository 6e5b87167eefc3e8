package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Remedy is a change to the add-on's own container, for willrun fix.
type Remedy struct {
	When      Template `yaml:"when" required:"" is:"boolean" doc:"Whether it is needed. Here pods are those that are installed."`
	Answers   []string `yaml:"answers" doc:"The codes of the workload's findings that it removes."`
	Summary   Template `yaml:"summary" required:"" is:"string" doc:"What to do, as an instruction that starts in lower case."`
	Cost      Template `yaml:"cost" is:"string" doc:"What it may break that no check can see."`
	Container Template `yaml:"container" is:"object" doc:"Fields to merge into the container. A list replaces the container's."`
	Flags     Template `yaml:"flags" is:"object" doc:"Flags to give it as --name=value, by their names."`
	Source    string   `yaml:"source" required:"" doc:"A key of sources."`
}

// Change is a remedy as it holds for one instance.
type Change struct {
	Summary, Cost string
	Answers       []finding.Code
	// Before and After are the instance's container.
	Before, After corev1.Container
}

// Changes returns the remedies that the instance needs. One that cannot be worked out is left out, and adds to its Gaps.
func (i *Instance) Changes() (changes []Change) {
	for _, remedy := range i.Profile.Remedies {
		r := reading{scope: i.scope}
		if r.holds(remedy.When) {
			change := Change{Summary: r.text(remedy.Summary), Cost: r.text(remedy.Cost)}
			change.Before, change.After = i.container, *i.container.DeepCopy()
			for _, code := range remedy.Answers {
				change.Answers = append(change.Answers, finding.Code(code))
			}
			fields, flags := r.object(remedy.Container), r.object(remedy.Flags)
			if r.err == nil {
				r.err = kube.ConvertJSON(fields, &change.After)
			}
			for _, name := range slices.Sorted(maps.Keys(flags)) {
				setFlag(&change.After, name, fmt.Sprint(flags[name]))
			}
			if r.err == nil {
				changes = append(changes, change)
			}
		}
		i.failed("a remedy of "+i.Profile.Name, r.err, false)
	}
	return changes
}

// setFlag replaces the last --name=value, which is the one that counts, or else adds it.
func setFlag(container *corev1.Container, name, value string) {
	prefix := "--" + name + "="
	for at, argument := range slices.Backward(container.Args) {
		if strings.HasPrefix(argument, prefix) {
			container.Args[at] = prefix + value
			return
		}
	}
	container.Args = append(container.Args, prefix+value)
}

// scale multiplies a quantity, and keeps its kind of unit.
func scale(quantity string, factor int64) (string, error) {
	parsed, err := resource.ParseQuantity(quantity)
	parsed.Mul(factor)
	return parsed.String(), err
}
