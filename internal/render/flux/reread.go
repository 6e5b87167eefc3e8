package flux

import (
	"cmp"
	"fmt"
	"regexp"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// helm-controller adds its labels with Kustomize, so that reads every chart's output even with no postRenderers. It refuses
// what Helm lets pass: a repeated key, two objects of one name, and an object without one. It also reads YAML 1.2, in which
// yes and on are strings.

var repeatedKey = regexp.MustCompile(`mapping key "[^"]*" already defined`)

// rereader is one run of the post-renderer.
type rereader struct {
	*reconciler
	rendered *helm.Rendered
	seen     map[install.Key]bool
	// isSound is cleared by the first fault.
	isSound bool
}

// reread reports what Kustomize refuses. Unless isCertain, the controller may be one that leaves hooks alone.
func (r *reconciler) reread(rendered *helm.Rendered, strategy string, isCertain bool) (isSound bool, err error) {
	if rendered.IsRough {
		return true, nil
	}
	run := &rereader{reconciler: r, rendered: rendered, seen: map[install.Key]bool{}, isSound: true}
	for i, object := range rendered.Objects {
		if rendered.Objects[i], err = run.read(object, true); err != nil {
			return false, err
		}
	}
	if strategy == "separate" {
		clear(run.seen)
	}
	for i, hook := range rendered.Hooks {
		if strategy == "nohooks" {
			break
		} else if rendered.Hooks[i].Object, err = run.read(hook.Object, isCertain); err != nil {
			return false, err
		}
	}
	return run.isSound, nil
}

func (r *rereader) read(object *manifest.Object, isCertain bool) (*manifest.Object, error) {
	refuse := func(why, advice string) {
		out, about := r.env.Out, install.KeyOf(object, "").Object()
		message := fmt.Sprintf("the post-renderer that Flux always runs refuses %s: %s", about, why)
		if out.AddError(finding.KustomizeBuildFailed, r.resource.Identity(), object.Source, message); !isCertain {
			out.LastFinding().Severity = finding.Warning
			out.LastFinding().Message += "; before helm-controller 1.5, hooks did not pass through it"
		}
		out.LastFinding().Advice, r.isSound = advice, false
	}
	const forHooks = " For a hook, postRenderStrategy: nohooks also helps."
	// Kustomize tells objects apart by their version too.
	key := install.KeyOf(object, "default")
	key.Kind += "/" + object.GVK.Version
	switch {
	case object.Name == "":
		refuse("it has no metadata.name", "Give it a name."+forHooks)
	case r.seen[key]:
		refuse("the chart renders it twice", "Render it once, or give the two different names."+forHooks)
	}
	r.seen[key] = true
	read, err := helm.Derive(r.rendered, object, "reread", func() (reading, error) { return readText(object, r.rendered.Texts[object]) })
	if read.fault != "" {
		refuse(read.fault, "Correct the template, or the values that it is made from. Helm alone accepts this, and Kustomize does not.")
	}
	return read.object, err
}

// reading is an object as Kustomize reads it. With a fault, it is as Helm does.
type reading struct {
	object *manifest.Object
	fault  string
}

func readText(object *manifest.Object, text string) (reading, error) {
	node, err := kyaml.Parse(text)
	if err != nil {
		return reading{object: object}, nil //nolint:nilerr // An item of a List has no text of its own.
	}
	var content map[string]any
	data, err := node.MarshalJSON()
	if err == nil {
		err = utiljson.Unmarshal(data, &content)
	}
	if err != nil {
		// The rest of the parser's message may quote a value.
		return reading{object, cmp.Or(repeatedKey.FindString(err.Error()), "Kustomize cannot read its YAML")}, nil
	}
	object, err = object.WithContent(content)
	return reading{object: object}, err
}
