package flux

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
)

// commonSpec holds what a Kustomization and a HelmRelease have in common.
type commonSpec struct {
	TargetNamespace    string           `json:"targetNamespace"`
	CommonMetadata     install.Metadata `json:"commonMetadata"`
	KubeConfig         map[string]any   `json:"kubeConfig"`
	ServiceAccountName string           `json:"serviceAccountName"`
}

// admit says whether the resource is for this cluster.
func (r *reconciler) admit(spec commonSpec) error {
	if spec.KubeConfig != nil {
		r.env.Out.Part.Elsewhere = true
		return install.CannotCheck(finding.OtherCluster, "spec.kubeConfig", "it deploys to another cluster")
	}
	return nil
}

// labels are the common ones and those by which the controller knows its objects.
func (s commonSpec) labels(one *install.Resource) map[string]string {
	return install.MergedStrings(s.CommonMetadata.Labels, ownerLabels(one.Key))
}

type kustomizationSpec struct {
	commonSpec
	// Flux's generator reads these itself. They are here so that a field of the wrong type is named.
	kustomizeEdits
	NamePrefix              string          `json:"namePrefix"`
	NameSuffix              string          `json:"nameSuffix"`
	SourceRef               sourceReference `json:"sourceRef"`
	Path                    string          `json:"path"`
	Components              []string        `json:"components"`
	IgnoreMissingComponents bool            `json:"ignoreMissingComponents"`
	PostBuild               *postBuild      `json:"postBuild"`
	Decryption              *decryption     `json:"decryption"`
	Ignore                  []ignoreRule    `json:"ignore"`
	Force                   bool            `json:"force"`
	Prune                   bool            `json:"prune"`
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
	r.checkAccess("spec.sourceRef", spec.SourceRef.key(r.resource.Key.Namespace))
	before := r.env.Out.Mark()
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
	objects = slices.DeleteFunc(objects, func(object *manifest.Object) bool {
		return object.GVK.Group == "kustomize.config.k8s.io" && object.GVK.Kind == types.KustomizationKind
	})
	r.checkDecryption(spec.Decryption, objects)
	sender := newApplier(kustomizationKind.Group, r.controller, r.identity(spec.ServiceAccountName), spec.Force)
	if sender.ignored, err = compileIgnoreRules(spec.Ignore); err != nil {
		return nil, r.resource.Invalid("spec.ignore", "spec.ignore: %v", err)
	}
	steps, health := r.stages(sender, objects), r.kustomizationHealth()
	if health != nil && len(health.Named) == 0 {
		for i := range steps {
			steps[i].Health = health
		}
	}
	last := &steps[len(steps)-1]
	if last.Health = health; spec.Prune {
		last.Prune = r.prune(objects, before)
	}
	return steps, nil
}

// stages returns the steps that hold objects, or one empty step.
func (r *reconciler) stages(sender applier, objects []*manifest.Object) []install.Step {
	all := sender.steps(objects)
	steps := slices.DeleteFunc(slices.Clone(all), func(step install.Step) bool { return len(step.Objects) == 0 })
	var sent []*manifest.Object
	for _, step := range steps {
		sent = append(sent, step.Objects...)
	}
	r.env.RequireNamespaces(r.resource, sent)
	if len(steps) == 0 {
		return all[:1]
	}
	return steps
}

func (r *reconciler) buildKustomization(spec kustomizationSpec) ([]*manifest.Object, error) {
	artifact, err := r.artifact(spec.SourceRef.key(r.resource.Key.Namespace), spec.Path)
	if err != nil {
		return nil, err
	}
	folder, err := install.FolderIn(artifact.Tree, spec.Path, r.resource.Locate("spec.path"))
	if err == nil {
		r.noteGiven(artifact.Tree, append([]string{spec.Path}, r.componentsOf(spec.Path)...)...)
		err = artifact.require(folder, r.resource.Locate("spec.path"))
	}
	if err != nil {
		return nil, err
	}
	build := &kustomize.Build{Env: r.env, Owner: r.resource.Identity(), Folder: folder, Tree: artifact.Tree, ForFlux: true}
	build.CheckPath = func(path string) error { return artifact.require(path, manifest.Source{}) }
	build.Ignored = func(path string) bool { return artifact.ignores(artifact.Relative(path)) }
	build.Rewrite = func(text []byte, shown string) ([]byte, error) { return r.rewrite(spec, artifact, folder, text, shown) }
	if r.controller.isOn("no-remote-bases") {
		build.NoRemoteBases = func(address string) error {
			const format = "it builds on the remote base %s, and %s runs with --no-remote-bases"
			return install.Refuse(finding.FluxControllerRefuses, r.resource.Locate("spec.path"), format, address, r.controller.name)
		}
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
