package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// postRender applies the post-renderers, then the common metadata and helm-controller's labels.
func (r *renderer) postRender(one *installer, spec helmReleaseSpec, rendered *renderedChart) error {
	withHooks := spec.PostRenderStrategy != "nohooks"
	for i, postRenderer := range spec.PostRenderers {
		err := r.patchRendered(rendered, postRenderer.Kustomize, withHooks)
		if err != nil && withHooks {
			// Older controllers leave hooks out, so a hook with the name of another object is no certain failure.
			err = r.patchRendered(rendered, postRenderer.Kustomize, false)
		}
		if err != nil {
			field := indexed("spec.postRenderers", i)
			_, cause, _ := strings.Cut(err.Error(), "does not build: ")
			return refuse(finding.KustomizeBuildFailed, one.locate(field), "%s fails: %s", field, cmp.Or(cause, err.Error()))
		}
	}
	var err error
	rendered.objects, err = withMetadata(rendered.objects, spec.labels(one), spec.CommonMetadata.Annotations)
	for i := 0; i < len(rendered.hooks) && withHooks && err == nil; i++ {
		var labelled []*manifest.Object
		if labelled, err = withMetadata([]*manifest.Object{rendered.hooks[i].object}, spec.labels(one), spec.CommonMetadata.Annotations); err == nil {
			rendered.hooks[i].object = labelled[0]
		}
	}
	return err
}

// patchRendered runs Kustomize over a chart's output. Each object has a virtual file to itself, by which it is known again.
func (r *renderer) patchRendered(rendered *renderedChart, edits fluxEdits, withHooks bool) error {
	objects := slices.Clone(rendered.objects)
	for _, hook := range rendered.hooks {
		if withHooks {
			objects = append(objects, hook.object)
		}
	}
	empty, err := r.fetcher.NewTree("post-renderer")
	if err != nil {
		return err
	}
	build := &kustomizeBuild{renderer: r, folder: empty.Dir, tree: empty, flux: true, edit: edits.applyTo}
	var files []string
	for i, object := range objects {
		file := virtualOf([]*manifest.Object{object})
		file.name, file.objects = strconv.Itoa(i), []*manifest.Object{}
		files = append(files, build.addVirtual(realPath(empty.Dir), "object.yaml", file))
	}
	build.generateKustomization(files)
	built, err := build.run()
	if err != nil {
		return err
	}
	patched := make([]*manifest.Object, len(objects))
	for _, object := range built {
		index, err := strconv.Atoi(object.Source.File)
		if err != nil {
			// The patch has replaced all annotations, Kustomize's mark among them.
			index = slices.IndexFunc(objects, func(original *manifest.Object) bool { return keyOf(original, "") == keyOf(object, "") })
		}
		if index < 0 {
			return fmt.Errorf("it turns an object into %s, which willrun cannot trace", object)
		}
		object.Source = objects[index].Source
		patched[index] = object
	}
	for i := range patched[len(rendered.objects):] {
		rendered.hooks[i].object = patched[len(rendered.objects)+i]
	}
	rendered.hooks = slices.DeleteFunc(rendered.hooks, func(hook chartHook) bool { return hook.object == nil })
	rendered.objects = slices.DeleteFunc(patched[:len(rendered.objects)], func(object *manifest.Object) bool { return object == nil })
	return nil
}
