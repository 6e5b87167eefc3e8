package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

// Render works out what the inputs install on the target. What would stop the installer is a finding of the plan;
// an error means that an input or an option could not be used at all.
func Render(ctx context.Context, inputs []string, options Options, target Target) (*Plan, error) {
	silenceLibraries()
	r := &renderer{
		ctx:     ctx,
		options: options,
		target:  target,
		fetcher: source.NewFetcher(options.Offline),
		plan:    &Plan{},
	}
	r.target.APIVersions = slices.Clone(target.APIVersions)
	read, err := r.readInputs(inputs)
	if err != nil {
		return nil, err
	}
	if err := r.install(read); err != nil {
		return nil, err
	}
	r.plan.Notes = append(r.plan.Notes, r.fetcher.Notes()...)
	return r.plan, nil
}

// silenceLibraries drops what Helm and Kustomize write through slog and log.
var silenceLibraries = sync.OnceFunc(func() { slog.SetDefault(slog.New(slog.DiscardHandler)) })

// renderer is the state of one call of Render.
type renderer struct {
	ctx     context.Context
	options Options
	// target's API versions grow with the CRDs of each step.
	target    Target
	fetcher   *source.Fetcher
	plan      *Plan
	readStdin bool
}

// install adds the steps of the inputs in their order. All plain objects go where the first of them stands.
func (r *renderer) install(read *inputSet) error {
	for _, chart := range read.charts[:read.chartsBeforePlain] {
		if err := r.installInput(chart); err != nil {
			return err
		}
	}
	r.addStep(Step{Objects: read.plain, Namespace: r.namespace()})
	for _, chart := range read.charts[read.chartsBeforePlain:] {
		if err := r.installInput(chart); err != nil {
			return err
		}
	}
	return nil
}

func (r *renderer) namespace() string { return cmp.Or(r.options.Namespace, "default") }

func (r *renderer) addStep(step Step) {
	if len(step.Objects) == 0 {
		return
	}
	r.plan.Steps = append(r.plan.Steps, step)
	if step.IfExists != Skip {
		r.target.APIVersions = append(r.target.APIVersions, definedAPIVersions(step.Objects)...)
	}
}

func (r *renderer) addError(code finding.Code, about finding.Object, at manifest.Source, message string) {
	r.plan.Findings = append(r.plan.Findings, finding.Finding{
		Code: code, Severity: finding.Error, Stage: finding.Render, Object: about, Message: message, Location: finding.Location(at),
	})
}

// addGap records something that installs objects which nobody has seen, so it is blocking.
func (r *renderer) addGap(what, why string) {
	r.plan.Gaps = append(r.plan.Gaps, finding.Gap{What: what, Why: why, Blocking: true})
}

func (r *renderer) addNote(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.plan.Notes, note) {
		r.plan.Notes = append(r.plan.Notes, note)
	}
}

func (r *renderer) stdin() ([]byte, error) {
	switch kept := r.options.stdin; {
	case r.readStdin:
		return nil, errors.New("standard input (-) is named twice")
	case kept != nil && *kept != nil:
		r.readStdin = true
		return *kept, nil
	case r.options.Stdin == nil:
		return nil, errors.New("there is no standard input to read")
	}
	r.readStdin = true
	data, err := io.ReadAll(r.options.Stdin)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", stdinName, err)
	}
	if r.options.stdin != nil {
		*r.options.stdin = data
	}
	return data, nil
}

func isCRD(object *manifest.Object) bool {
	return object.GVK.Kind == "CustomResourceDefinition" && object.GVK.Group == "apiextensions.k8s.io"
}

// definedAPIVersions lists what the CRDs among the objects add to discovery.
func definedAPIVersions(objects []*manifest.Object) []string {
	var defined []string
	for _, object := range objects {
		if !isCRD(object) {
			continue
		}
		spec := gjson.GetBytes(object.JSON, "spec")
		group, kind := spec.Get("group").Str, spec.Get("names.kind").Str
		for _, version := range spec.Get("versions").Array() {
			if version.Get("served").Bool() {
				groupVersion := group + "/" + version.Get("name").Str
				defined = append(defined, groupVersion, groupVersion+"/"+kind)
			}
		}
	}
	return defined
}
