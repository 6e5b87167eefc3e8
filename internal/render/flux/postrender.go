package flux

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
	"github.com/willrun/willrun/internal/render/values"
)

// kustomizeEdits are the changes that a post-renderer asks for.
type kustomizeEdits struct {
	Patches []types.Patch `json:"patches"`
	Images  []types.Image `json:"images"`
	// The beta APIs have these two.
	PatchesStrategicMerge []json.RawMessage `json:"patchesStrategicMerge"`
	PatchesJSON6902       []struct {
		Target *types.Selector `json:"target"`
		Patch  json.RawMessage `json:"patch"`
	} `json:"patchesJson6902"`
}

func (e kustomizeEdits) applyTo(k *types.Kustomization) {
	for _, patch := range e.PatchesStrategicMerge {
		k.Patches = append(k.Patches, types.Patch{Patch: string(patch)})
	}
	k.Patches = append(k.Patches, e.Patches...)
	for _, patch := range e.PatchesJSON6902 {
		k.Patches = append(k.Patches, types.Patch{Patch: string(patch.Patch), Target: patch.Target})
	}
	k.Images = e.Images
}

// postRender applies the post-renderers, then the common metadata and helm-controller's labels.
func (r *reconciler) postRender(spec helmReleaseSpec, rendered *helm.Rendered) error {
	strategy := cmp.Or(spec.PostRenderStrategy, "combined")
	if spec.PostRenderStrategy == "" && r.controller.hasHelm3Defaults() {
		strategy = "nohooks"
	}
	withHooks := strategy != "nohooks"
	isSound, err := r.reread(rendered, strategy, spec.PostRenderStrategy != "" || r.controller.release != nil)
	if err != nil {
		return err
	}
	for i, postRenderer := range spec.PostRenderers {
		err := r.patchRendered(rendered, postRenderer.Kustomize, withHooks)
		if err != nil && withHooks && !limit.IsExceeded(err) && (!isSound || strategy == "separate" || r.controller.release == nil) {
			// A hook may have the name of another object.
			err = r.patchRendered(rendered, postRenderer.Kustomize, false)
		}
		if limit.IsExceeded(err) {
			return err
		} else if err != nil && isSound {
			field, cause := install.Indexed("spec.postRenderers", i), err.Error()
			if refused, isRefusal := errors.AsType[*install.Refusal](err); isRefusal {
				cause = cmp.Or(refused.Cause, cause)
			}
			return install.Refuse(finding.KustomizeBuildFailed, r.resource.Locate(field), "%s fails: %s", field, cause)
		}
	}
	labels, annotations := spec.labels(r.resource), spec.CommonMetadata.Annotations
	if rendered.Objects, err = rendered.WithMetadata(rendered.Objects, labels, annotations); err != nil || !withHooks {
		return err
	}
	for i, hook := range rendered.Hooks {
		labelled, err := rendered.WithMetadata([]*manifest.Object{hook.Object}, labels, annotations)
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

// addToPostRenderer puts a patch into a HelmRelease's last post-renderer, or into a new one.
func addToPostRenderer(release, patch any) (list values.Path, item any) {
	list = values.Path{"spec", "postRenderers"}
	content, _ := release.(map[string]any)
	written, _ := list.In(content)
	if renderers, _ := written.([]any); len(renderers) > 0 {
		return append(list, len(renderers)-1, "kustomize", "patches"), patch
	}
	return list, map[string]any{"kustomize": map[string]any{"patches": []any{patch}}}
}
