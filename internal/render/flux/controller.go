package flux

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
)

const (
	kustomizeController = "kustomize-controller"
	helmController      = "helm-controller"
	operatorController  = "flux-operator"
)

var deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}

// controller is what is known of the program that reconciles a resource. With no namespace, it was not found.
type controller struct {
	name, namespace string
	// release is nil if the image does not tell it.
	release *version.Version
	// flags holds each value that a flag was given.
	flags map[string][]string
}

func controllerOf(deployment *manifest.Object, name, namespace string) *controller {
	c := &controller{name: name, namespace: namespace, flags: map[string][]string{}}
	containers := gjson.GetBytes(deployment.JSON, "spec.template.spec.containers")
	container := containers.Get(`#(name=="manager")`)
	if !container.Exists() {
		container = containers.Get("0")
	}
	// A vendor's build has version numbers of its own.
	if image := kustomize.ParseImage(container.Get("image").Str); strings.HasSuffix(image.Name, "/"+name) {
		c.release, _ = version.ParseGeneric(image.NewTag)
	}
	var args []string
	for _, arg := range container.Get("args").Array() {
		args = append(args, arg.Str)
	}
	c.addFlags(args)
	return c
}

// switches are the flags that take no separate value.
var switches = []string{"no-cross-namespace-refs", "no-remote-bases", "watch-all-namespaces"}

func (c *controller) addFlags(args []string) {
	for i, arg := range args {
		flag, isFlag := strings.CutPrefix(arg, "--")
		name, value, joined := strings.Cut(flag, "=")
		switch {
		case !isFlag:
			continue
		case joined:
		case slices.Contains(switches, name) || i+1 == len(args):
			value = "true"
		default:
			value = args[i+1]
		}
		c.flags[name] = append(c.flags[name], value)
	}
}

// flag returns the last value of a flag, or "" if it has none or a snapshot hides it.
func (c *controller) flag(name string) string {
	if values := c.flags[name]; len(values) > 0 && !c.hides(name) {
		return values[len(values)-1]
	}
	return ""
}

func (c *controller) hides(name string) bool { return slices.ContainsFunc(c.flags[name], redact.Is) }

func (c *controller) isOn(name string) bool {
	on, _ := strconv.ParseBool(c.flag(name))
	return on
}

// gate returns a feature gate's setting, if it has one.
func (c *controller) gate(name string) (on, isSet bool) {
	for setting := range strings.SplitSeq(strings.Join(c.flags["feature-gates"], ","), ",") {
		if value, found := strings.CutPrefix(strings.TrimSpace(setting), name+"="); found {
			on, _ = strconv.ParseBool(value)
			isSet = true
		}
	}
	return on, isSet
}

// lacksGate is true only if the controller is seen to run without a gate that is off by default.
func (c *controller) lacksGate(name string) bool {
	on, _ := c.gate(name)
	return !on && c.release != nil && !c.hides("feature-gates") && !c.isAtLeast(1, 10)
}

func (c *controller) isAtLeast(major, minor uint) bool {
	return c.release != nil && c.release.AtLeast(version.MajorMinor(major, minor))
}

func (c *controller) isBefore(major, minor uint) bool {
	return c.release != nil && !c.isAtLeast(major, minor)
}

func controllerFor(kind schema.GroupKind) string {
	switch kind {
	case helmReleaseKind:
		return helmController
	case kustomizationKind:
		return kustomizeController
	}
	return operatorController
}

// findController goes by a FluxInstance of the input, or else by the Deployment as the steps so far leave it.
func (r *reconciler) findController() *controller {
	name := controllerFor(r.resource.Key.GroupKind)
	if planned := r.fromInstance[name]; planned != nil {
		return planned
	}
	root := r.resource
	for root.Parent != nil {
		root = root.Parent
	}
	for _, namespace := range slices.Compact([]string{r.resource.Key.Namespace, root.Key.Namespace, bootstrapName, "flux", "fluxcd"}) {
		if found := r.controllerIn(name, cmp.Or(namespace, "default")); found != nil {
			return found
		}
	}
	return &controller{name: name}
}

func (r *reconciler) controllerIn(name, namespace string) *controller {
	key := install.NewKey(deploymentKind, namespace, name)
	if planned := r.env.Cluster.Planned[key]; planned != nil {
		return controllerOf(planned, name, namespace)
	}
	found, asked := r.running[key]
	if !asked {
		if deployment := r.env.Cluster.Live(key); deployment != nil {
			found = controllerOf(deployment, name, namespace)
		}
		r.running[key] = found
	}
	return found
}
