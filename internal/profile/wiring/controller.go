package wiring

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
)

// operatorInstallers are the kinds through which an input can bring an operator that no render shows.
var operatorInstallers = []schema.GroupKind{
	{Group: "operators.coreos.com", Kind: "Subscription"}, {Group: "olm.operatorframework.io", Kind: "ClusterExtension"},
	{Group: "helm.cattle.io", Kind: "HelmChart"}, {Group: "pkg.crossplane.io", Kind: "Provider"},
	{Group: "packaging.carvel.dev", Kind: "PackageInstall"},
}

// controller looks for what acts on a custom resource.
func (c *checker) controller() {
	if !isOperated(c.id.GroupKind) {
		return
	}
	var found *finding.Finding
	operators := c.operatorsOf(c.id.GroupKind)
	i := slices.IndexFunc(operators, func(operator *profile.Operator) bool { return operator.Controls(c.id.GroupKind) })
	if i >= 0 {
		found = c.profiledController(operators[i])
	} else {
		found = c.anyController()
	}
	isSent := func(kind schema.GroupKind) bool { return c.sentIn[listKey{kind, ""}] != nil }
	if found == nil || slices.ContainsFunc(operatorInstallers, isSent) || c.isUnseen(deploymentKind, "", finding.Warning) {
		return
	}
	c.idle, found.Code = true, finding.ControllerMissing
	if i >= 0 {
		found.Rule = operators[i].Name + "/controller"
		*found = c.softened(operators[i], *found)
	}
	c.add(nil, *found)
}

func (c *checker) profiledController(operator *profile.Operator) *finding.Finding {
	instances := c.instances(operator)
	if len(instances) == 0 {
		// A vendor's build has another image, and mostly keeps the name.
		if c.othersRun(operator) || c.isNamedSomewhere(operator.Name) || c.signsOf(c.id.GroupKind).writesStatus {
			return nil
		}
		return &finding.Finding{
			Severity: finding.Warning, Advice: "Install " + operator.Name + ", unless it runs where willrun cannot see it.",
			Message: fmt.Sprintf("nothing acts on it: neither the cluster nor the input has %s", operator.Name),
		}
	}
	for _, i := range instances {
		c.Controllers = append(c.Controllers, cluster.IDOf(i.workload))
	}
	found := &finding.Finding{Severity: finding.Error}
	var reasons []string
	for _, i := range instances {
		watch, isKnown := c.watchOf(i, c.id.Kind)
		switch {
		case !isKnown:
			return nil
		case c.id.Namespace != "" && !watch.Has(c.id.Namespace) && watch.Namespaces == nil:
			reasons = append(reasons, fmt.Sprintf("%s leaves out namespace %s", i.Object, c.id.Namespace))
		case c.id.Namespace != "" && !watch.Has(c.id.Namespace):
			reasons = append(reasons, fmt.Sprintf("%s watches only %s", i.Object, reach{names: watch.Namespaces}))
		case isScaledToZero(i.workload):
			reasons = append(reasons, fmt.Sprintf("%s has no replicas", i.Object))
			found.Severity, found.Advice = finding.Warning, "Scale the controller up."
		default:
			return nil
		}
	}
	if c.othersRun(operator) {
		found.Severity = finding.Warning
	}
	found.Message = "nothing acts on it: " + strings.Join(prose.Abridged(reasons, 3), "; ")
	if found.Advice == "" {
		found.Advice = fmt.Sprintf("Let %s watch namespace %s, or move the resource.", operator.Name, c.id.Namespace)
	}
	return found
}

// namesOf is the text by which a workload tells what it is.
func namesOf(workload kube.Object) string {
	names := []string{workload.GetName(), workload.GetLabels()["app.kubernetes.io/name"], workload.GetLabels()["app.kubernetes.io/part-of"]}
	for _, container := range podSpecOf(workload).Containers {
		names = append(names, container.Image, container.Name)
	}
	return strings.ReplaceAll(strings.Join(names, " "), "-", "")
}

func (g *Graph) isNamedSomewhere(word string) bool {
	type namedKey string
	word = strings.ReplaceAll(strings.ToLower(word), "-", "")
	return memo(g, namedKey(word), func() bool {
		return slices.ContainsFunc(g.servers(), func(workload kube.Object) bool { return strings.Contains(namesOf(workload), word) })
	})
}

// asController is for a workload that runs an add-on with a profile.
func (c *checker) asController() {
	if !slices.Contains(serverKinds, c.id.GroupKind) || isScaledToZero(c.object) {
		return
	}
	for _, recognised := range c.profiles.Recognise(c.view, c.object) {
		own := instance{recognised, c.object}
		if controller := own.Profile.Controller; controller != nil && controller.Alone {
			c.rivals(own)
		}
		c.ownRights(own)
	}
}

func (c *checker) rivals(own instance) {
	for _, other := range c.instances(own.Profile) {
		id := cluster.IDOf(other.workload)
		// Of two in the input, the finding is about the second.
		if id == c.id || isScaledToZero(other.workload) || c.Brings(id) && id.String() > c.id.String() {
			continue
		}
		mine, isKnown := c.watchOf(own, "")
		theirs, isKnownToo := c.watchOf(other, "")
		if !isKnown || !isKnownToo || mine.Class != theirs.Class {
			continue
		}
		shared := reach{all: mine.Namespaces == nil && theirs.Namespaces == nil}
		for _, namespace := range slices.Concat(mine.Namespaces, theirs.Namespaces) {
			if mine.Has(namespace) && theirs.Has(namespace) && !slices.Contains(shared.names, namespace) {
				shared.names = append(shared.names, namespace)
			}
		}
		found := finding.Finding{Code: finding.ControllerDuplicated, Severity: finding.Warning, Rule: own.Profile.Name + "/controller"}
		switch {
		case !shared.all && shared.names == nil:
			continue
		case mine.Lock != "" && mine.Lock == theirs.Lock:
			found.Severity = finding.Info
			found.Message = fmt.Sprintf("%s runs %s too, with the same lock, so only one of the two works at a time", id, own.Profile.Name)
		default:
			found.Message = fmt.Sprintf("%s runs %s too, and both act on the same objects in %s", id, own.Profile.Name, shared)
		}
		c.add(own.Profile, found)
		return
	}
}
