package flux

import (
	"cmp"
	"errors"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
	"github.com/willrun/willrun/internal/render/values"
)

// postRender applies the post-renderers, then the common metadata and helm-controller's labels.
func (r *reconciler) postRender(spec helmReleaseSpec, rendered *helm.Rendered) error {
	withHooks := spec.PostRenderStrategy != "nohooks"
	for i, postRenderer := range spec.PostRenderers {
		err := r.patchRendered(rendered, postRenderer.Kustomize, withHooks)
		if err != nil && withHooks && !limit.IsExceeded(err) {
			// Older controllers leave hooks out, so a hook with the name of another object is no certain failure.
			err = r.patchRendered(rendered, postRenderer.Kustomize, false)
		}
		if limit.IsExceeded(err) {
			return err
		} else if err != nil {
			field, cause := install.Indexed("spec.postRenderers", i), err.Error()
			if refused, isRefusal := errors.AsType[*install.Refusal](err); isRefusal {
				cause = cmp.Or(refused.Cause, cause)
			}
			return install.Refuse(finding.KustomizeBuildFailed, r.resource.Locate(field), "%s fails: %s", field, cause)
		}
	}
	labels, annotations := spec.labels(r.resource), spec.CommonMetadata.Annotations
	var err error
	if rendered.Objects, err = install.WithMetadata(rendered.Objects, labels, annotations); err != nil || !withHooks {
		return err
	}
	for i, hook := range rendered.Hooks {
		labelled, err := install.WithMetadata([]*manifest.Object{hook.Object}, labels, annotations)
		if err != nil {
			return err
		}
		rendered.Hooks[i].Object = labelled[0]
	}
	return nil
}

// patchRendered runs Kustomize over a chart's output.
func (r *reconciler) patchRendered(rendered *helm.Rendered, edits kustomizeEdits, withHooks bool) error {
	objects := slices.Clone(rendered.Objects)
	for _, hook := range rendered.Hooks {
		if withHooks {
			objects = append(objects, hook.Object)
		}
	}
	patched, err := kustomize.Patch(r.env, objects, edits.applyTo)
	if err != nil {
		return err
	}
	for i := range patched[len(rendered.Objects):] {
		rendered.Hooks[i].Object = patched[len(rendered.Objects)+i]
	}
	rendered.Hooks = slices.DeleteFunc(rendered.Hooks, func(hook helm.Hook) bool { return hook.Object == nil })
	rendered.Objects = slices.DeleteFunc(patched[:len(rendered.Objects)], func(object *manifest.Object) bool { return object == nil })
	return nil
}

// addToPostRenderer puts a patch into a HelmRelease's last post-renderer, or into a new r.resource.
func addToPostRenderer(release, patch any) (list values.Path, item any) {
	list = values.Path{"spec", "postRenderers"}
	content, _ := release.(map[string]any)
	written, _ := list.In(content)
	if renderers, _ := written.([]any); len(renderers) > 0 {
		return append(list, len(renderers)-1, "kustomize", "patches"), patch
	}
	return list, map[string]any{"kustomize": map[string]any{"patches": []any{patch}}}
}
