package render

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// The Flux files follow kustomize-controller 1.9 and helm-controller 1.6. The generator in fluxcd/pkg/kustomize reads
// and writes the real disk, and fluxcd/pkg/chartutil forgets where each value came from, so those two are imitated.

// fluxSpec holds what a Kustomization and a HelmRelease have in common.
type fluxSpec struct {
	TargetNamespace string         `json:"targetNamespace"`
	CommonMetadata  commonMetadata `json:"commonMetadata"`
	KubeConfig      map[string]any `json:"kubeConfig"`
	Suspend         bool           `json:"suspend"`
}

// admit says whether the resource is for this cluster.
func (r *renderer) admit(one *installer, spec fluxSpec) error {
	if spec.KubeConfig != nil {
		r.part.elsewhere = true
		return cannotCheck("spec.kubeConfig", "it deploys to another cluster")
	}
	if spec.Suspend {
		r.addNote("%s is suspended, and is checked as if it were resumed", one.key)
	}
	return nil
}

// labels are the common ones and those by which the controller knows its objects.
func (s fluxSpec) labels(one *installer) map[string]string {
	return mergedStrings(s.CommonMetadata.Labels, map[string]string{one.key.Group + "/name": one.Name, one.key.Group + "/namespace": one.key.namespace})
}

// fluxEdits are the changes to a kustomization that a Kustomization or a post-renderer asks for.
type fluxEdits struct {
	Patches []types.Patch `json:"patches"`
	Images  []types.Image `json:"images"`
	// The beta APIs have these two.
	PatchesStrategicMerge []json.RawMessage `json:"patchesStrategicMerge"`
	PatchesJSON6902       []struct {
		Target *types.Selector `json:"target"`
		Patch  json.RawMessage `json:"patch"`
	} `json:"patchesJson6902"`
}

func (e fluxEdits) applyTo(k *types.Kustomization) {
	for _, patch := range e.PatchesStrategicMerge {
		k.Patches = append(k.Patches, types.Patch{Patch: string(patch)})
	}
	k.Patches = append(k.Patches, e.Patches...)
	for _, patch := range e.PatchesJSON6902 {
		k.Patches = append(k.Patches, types.Patch{Patch: string(patch.Patch), Target: patch.Target})
	}
	for _, image := range e.Images {
		setImage(k, image)
	}
}

type kustomizationSpec struct {
	fluxSpec
	fluxEdits
	SourceRef               sourceReference `json:"sourceRef"`
	Path                    string          `json:"path"`
	NamePrefix              string          `json:"namePrefix"`
	NameSuffix              string          `json:"nameSuffix"`
	Components              []string        `json:"components"`
	IgnoreMissingComponents bool            `json:"ignoreMissingComponents"`
	PostBuild               *postBuild      `json:"postBuild"`
	Force                   bool            `json:"force"`
}

func (r *renderer) reconcileKustomization(one *installer) error {
	var spec kustomizationSpec
	if err := one.decodeSpec(&spec); err != nil {
		return err
	}
	if spec.SourceRef.Kind == "" || spec.SourceRef.Name == "" {
		return one.invalid("spec.sourceRef", "spec.sourceRef needs a kind and a name")
	}
	if err := r.admit(one, spec.fluxSpec); err != nil {
		return err
	}
	objects, err := r.buildKustomization(one, spec)
	if err == nil && spec.PostBuild != nil {
		objects, err = r.substitute(one, spec.PostBuild, objects)
	}
	if err == nil {
		objects, err = withMetadata(objects, spec.labels(one), spec.CommonMetadata.Annotations)
	}
	if err != nil {
		return err
	}
	r.applyAsFlux(one, objects, spec.Force)
	return nil
}

func (r *renderer) buildKustomization(one *installer, spec kustomizationSpec) ([]*manifest.Object, error) {
	artifact, err := r.artifact(spec.SourceRef.key(one.key.namespace), spec.Path)
	if err != nil {
		return nil, err
	}
	folder, err := folderIn(artifact.Tree, spec.Path, one.locate("spec.path"))
	if err == nil {
		err = refuseLink(artifact.Tree, folder, one.locate("spec.path"))
	}
	if err != nil {
		return nil, err
	}
	build := &kustomizeBuild{renderer: r, folder: folder, tree: artifact.Tree, flux: true}
	build.ignored = func(path string) bool { return artifact.ignores(artifact.Relative(path)) }
	build.edit = func(k *types.Kustomization) {
		k.Namespace = cmp.Or(spec.TargetNamespace, k.Namespace)
		k.NamePrefix, k.NameSuffix = cmp.Or(spec.NamePrefix, k.NamePrefix), cmp.Or(spec.NameSuffix, k.NameSuffix)
		addComponents(k, folder, spec.Components, spec.IgnoreMissingComponents)
		spec.applyTo(k)
	}
	if kustomizationIn(folder) == "" {
		r.noteLinks(artifact, folder)
		resources, err := r.scanManifests(artifact, folder)
		if err != nil {
			return nil, err
		}
		build.generateKustomization(resources)
	}
	return build.run()
}

// generateKustomization gives the build's folder a kustomization that exists only in memory.
func (b *kustomizeBuild) generateKustomization(resources []string) {
	text := jsonOf(types.Kustomization{Resources: resources})
	b.putVirtual(filepath.Join(realPath(b.folder), konfig.DefaultKustomizationFileName()), virtualFile{text: []byte(text)})
}

// scanManifests lists every YAML file below a folder, but takes a folder with its own kustomization whole.
func (r *renderer) scanManifests(artifact *fluxArtifact, folder string) ([]string, error) {
	base := artifact.Relative(folder)
	files, err := artifact.files(base)
	if err != nil {
		return nil, err
	}
	var resources []string
	for _, file := range files {
		name, err := filepath.Rel(base, file)
		if err != nil {
			return nil, err
		}
		if whole := outermostKustomization(folder, name); whole != "" {
			resources = slices.Compact(append(resources, "./"+whole))
			continue
		}
		if extension := filepath.Ext(name); extension != ".yaml" && extension != ".yml" {
			continue
		}
		// Kustomize would fail on the same files, without saying where.
		path := filepath.Join(folder, name)
		text, err := manifest.ReadBytes(path)
		if err == nil && !isWhollyEncrypted(text) {
			_, err = r.parseLeniently(manifest.Reader{}, artifact.Show(path), text)
		}
		if err != nil {
			return nil, refuse(finding.ManifestUnreadable, manifest.Source{File: artifact.Show(path)}, "%v", manifest.PathError(err))
		}
		resources = append(resources, "./"+name)
	}
	return resources, nil
}

// outermostKustomization returns the first folder on the way to a file that has a kustomization, or "".
func outermostKustomization(folder, file string) string {
	segments := strings.Split(file, string(filepath.Separator))
	for depth := 1; depth < len(segments); depth++ {
		if below := filepath.Join(segments[:depth]...); kustomizationIn(filepath.Join(folder, below)) != "" {
			return below
		}
	}
	return ""
}

// fluxMark returns one of kustomize-controller's switches, which may be a label or an annotation.
func fluxMark(object *manifest.Object, name string) string {
	key := kustomizationKind.Group + "/" + name
	return strings.ToLower(cmp.Or(object.Annotation(key), gjson.GetBytes(object.JSON, "metadata.labels."+gjson.Escape(key)).Str))
}

// applyAsFlux sends namespaces and CRDs first and tries again until all is in, which is an unordered step.
// Objects that are only ever created, or that may be recreated, get steps of their own.
func (r *renderer) applyAsFlux(one *installer, objects []*manifest.Object, force bool) {
	objects = slices.DeleteFunc(objects, func(object *manifest.Object) bool {
		return fluxMark(object, "reconcile") == "disabled" || fluxMark(object, "ssa") == "ignore"
	})
	r.requireNamespaces(one, objects)
	step := install.Step{Namespace: "default", Force: force}
	forced := install.Step{Namespace: "default", Force: true}
	for _, object := range objects {
		switch {
		case fluxMark(object, "ssa") == "ifnotpresent" && r.has(keyOf(object, "")):
			r.addNote("%s exists, and %s leaves it as it is", object, one.key)
		case fluxMark(object, "force") == "enabled" && !force && r.has(keyOf(object, "")):
			forced.Objects = append(forced.Objects, object)
		default:
			step.Objects = append(step.Objects, object)
		}
	}
	r.addStep(step)
	r.addStep(forced)
}
