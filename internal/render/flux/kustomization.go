package flux

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
)

// commonSpec holds what a Kustomization and a HelmRelease have in common.
type commonSpec struct {
	TargetNamespace string           `json:"targetNamespace"`
	CommonMetadata  install.Metadata `json:"commonMetadata"`
	KubeConfig      map[string]any   `json:"kubeConfig"`
	Suspend         bool             `json:"suspend"`
}

// admit says whether the resource is for this cluster.
func (r *reconciler) admit(spec commonSpec) error {
	if spec.KubeConfig != nil {
		r.env.Out.Part.Elsewhere = true
		return install.CannotCheck(finding.OtherCluster, "spec.kubeConfig", "it deploys to another cluster")
	}
	if spec.Suspend {
		r.env.Out.AddNote("%s is suspended, and is checked as if it were resumed", r.resource.Key)
	}
	return nil
}

// labels are the common ones and those by which the controller knows its objects.
func (s commonSpec) labels(one *install.Resource) map[string]string {
	own := map[string]string{one.Key.Group + "/name": one.Name, one.Key.Group + "/namespace": one.Key.Namespace}
	return install.MergedStrings(s.CommonMetadata.Labels, own)
}

// kustomizeEdits are the changes to a kustomization that a Kustomization or a post-renderer asks for.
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
	for _, image := range e.Images {
		kustomize.SetImage(k, image)
	}
}

type kustomizationSpec struct {
	commonSpec
	kustomizeEdits
	SourceRef               sourceReference `json:"sourceRef"`
	Path                    string          `json:"path"`
	NamePrefix              string          `json:"namePrefix"`
	NameSuffix              string          `json:"nameSuffix"`
	Components              []string        `json:"components"`
	IgnoreMissingComponents bool            `json:"ignoreMissingComponents"`
	PostBuild               *postBuild      `json:"postBuild"`
	Force                   bool            `json:"force"`
}

func (r *reconciler) reconcileKustomization() ([]install.Step, error) {
	var spec kustomizationSpec
	if err := r.resource.DecodeSpec(&spec); err != nil {
		return nil, err
	}
	if spec.SourceRef.Kind == "" || spec.SourceRef.Name == "" {
		return nil, r.resource.Invalid("spec.sourceRef", "spec.sourceRef needs a kind and a name")
	}
	if err := r.admit(spec.commonSpec); err != nil {
		return nil, err
	}
	objects, err := r.buildKustomization(spec)
	if err == nil && spec.PostBuild != nil {
		objects, err = r.substitute(spec.PostBuild, objects)
	}
	if err == nil {
		objects, err = install.WithMetadata(objects, spec.labels(r.resource), spec.CommonMetadata.Annotations)
	}
	if err != nil {
		return nil, err
	}
	return r.applySteps(objects, spec.Force), nil
}

func (r *reconciler) buildKustomization(spec kustomizationSpec) ([]*manifest.Object, error) {
	artifact, err := r.artifact(spec.SourceRef.key(r.resource.Key.Namespace), spec.Path)
	if err != nil {
		return nil, err
	}
	folder, err := install.FolderIn(artifact.Tree, spec.Path, r.resource.Locate("spec.path"))
	if err == nil {
		err = refuseLink(artifact.Tree, folder, r.resource.Locate("spec.path"))
	}
	if err != nil {
		return nil, err
	}
	build := &kustomize.Build{Env: r.env, Owner: r.resource.Identity(), Folder: folder, Tree: artifact.Tree, ForFlux: true}
	build.CheckPath = func(path string) error { return refuseLink(artifact.Tree, path, manifest.Source{}) }
	build.Ignored = func(path string) bool { return artifact.ignores(artifact.Relative(path)) }
	build.Edit = func(k *types.Kustomization) {
		k.Namespace = cmp.Or(spec.TargetNamespace, k.Namespace)
		k.NamePrefix, k.NameSuffix = cmp.Or(spec.NamePrefix, k.NamePrefix), cmp.Or(spec.NameSuffix, k.NameSuffix)
		kustomize.AddComponents(k, folder, spec.Components, spec.IgnoreMissingComponents)
		spec.applyTo(k)
	}
	if kustomize.FileIn(folder) == "" {
		r.noteLinks(artifact, folder)
		resources, err := r.scanManifests(artifact, folder)
		if err != nil {
			return nil, err
		}
		build.GenerateKustomization(resources)
	}
	return build.Run()
}

// scanManifests lists every YAML file below a folder, but takes a folder with its own kustomization whole.
func (r *reconciler) scanManifests(artifact *artifactFiles, folder string) ([]string, error) {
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
		if err == nil && !install.IsWhollyEncrypted(text) {
			_, err = r.env.ParseLeniently(manifest.Reader{}, artifact.Show(path), text)
		}
		if err != nil {
			at := manifest.Source{File: artifact.Show(path)}
			return nil, install.Refuse(finding.ManifestUnreadable, at, "%v", manifest.PathError(err))
		}
		resources = append(resources, "./"+name)
	}
	return resources, nil
}

// outermostKustomization returns the first folder on the way to a file that has a kustomization, or "".
func outermostKustomization(folder, file string) string {
	segments := strings.Split(file, string(filepath.Separator))
	for depth := 1; depth < len(segments); depth++ {
		if below := filepath.Join(segments[:depth]...); kustomize.FileIn(filepath.Join(folder, below)) != "" {
			return below
		}
	}
	return ""
}

// markOf returns one of kustomize-controller's switches, which may be a label or an annotation.
func markOf(object *manifest.Object, name string) string {
	key := kustomizationKind.Group + "/" + name
	return strings.ToLower(cmp.Or(object.Annotation(key), gjson.GetBytes(object.JSON, "metadata.labels."+gjson.Escape(key)).Str))
}

// applySteps are unordered, since Flux sends namespaces and CRDs first and tries again until all is in.
// Objects that are only ever created, or that may be recreated, get steps of their own.
func (r *reconciler) applySteps(objects []*manifest.Object, force bool) []install.Step {
	objects = slices.DeleteFunc(objects, func(object *manifest.Object) bool {
		return markOf(object, "reconcile") == "disabled" || markOf(object, "ssa") == "ignore"
	})
	r.env.RequireNamespaces(r.resource, objects)
	step := install.Step{Namespace: "default", Force: force}
	forced := install.Step{Namespace: "default", Force: true}
	for _, object := range objects {
		switch {
		case markOf(object, "ssa") == "ifnotpresent" && r.env.Cluster.Has(install.KeyOf(object, "")):
			r.env.Out.AddNote("%s exists, and %s leaves it as it is", object, r.resource.Key)
		case markOf(object, "force") == "enabled" && !force && r.env.Cluster.Has(install.KeyOf(object, "")):
			forced.Objects = append(forced.Objects, object)
		default:
			step.Objects = append(step.Objects, object)
		}
	}
	return []install.Step{step, forced}
}
