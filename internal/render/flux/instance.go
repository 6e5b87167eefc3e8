package flux

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
)

// instanceSpec is what bears on other resources of a FluxInstance, with which Flux Operator installs Flux itself.
type instanceSpec struct {
	Cluster struct {
		Multitenant                 bool   `json:"multitenant"`
		TenantDefaultServiceAccount string `json:"tenantDefaultServiceAccount"`
		ObjectLevelWorkloadIdentity bool   `json:"objectLevelWorkloadIdentity"`
	} `json:"cluster"`
	Components     []string         `json:"components"`
	CommonMetadata install.Metadata `json:"commonMetadata"`
	Kustomize      kustomizeEdits   `json:"kustomize"`
	Sync           *struct {
		Name       string `json:"name"`
		Kind       string `json:"kind"`
		URL        string `json:"url"`
		Ref        string `json:"ref"`
		Path       string `json:"path"`
		PullSecret string `json:"pullSecret"`
		Provider   string `json:"provider"`
	} `json:"sync"`
}

func (r *reconciler) reconcileInstance() ([]install.Step, error) {
	var spec instanceSpec
	if err := r.resource.DecodeSpec(&spec); err != nil {
		return nil, err
	}
	key := r.resource.Key
	r.env.Out.AddGap(finding.Gap{
		Code: finding.NotRendered, Subject: key.Object(), What: "the controllers that " + key.String() + " installs",
		Why: "Flux Operator downloads their manifests; pipe in what `flux-operator build instance` gives",
	})
	r.fromInstance = map[string]*controller{}
	for _, name := range []string{kustomizeController, helmController} {
		r.fromInstance[name] = r.instanceController(spec, name)
	}
	if spec.Sync == nil {
		return nil, nil
	}
	objects, err := r.syncObjects(spec)
	if err != nil {
		return nil, err
	}
	how := install.Apply{Method: install.ServerSide, Manager: operatorController, ForceConflicts: true}
	return []install.Step{{Objects: objects, Namespace: key.Namespace, Apply: how}}, nil
}

var flagInPatch = regexp.MustCompile(`--[a-z][a-z-]*(=[^\s"'\]}]+)?`)

// instanceController has the flags of the instance's profile and patches, and the release of the controller that runs now.
func (r *reconciler) instanceController(spec instanceSpec, name string) *controller {
	c := &controller{name: name, namespace: cmp.Or(r.resource.Key.Namespace, "default"), flags: map[string][]string{}}
	if running := r.controllerIn(name, c.namespace); running != nil {
		c.release = running.release
	}
	if spec.Cluster.Multitenant {
		account := cmp.Or(spec.Cluster.TenantDefaultServiceAccount, "default")
		c.addFlags([]string{"--no-cross-namespace-refs", "--no-remote-bases", "--default-service-account=" + account})
	}
	c.addFlags([]string{fmt.Sprintf("--feature-gates=ExternalArtifact=%t,ObjectLevelWorkloadIdentity=%t",
		slices.Contains(spec.Components, "source-watcher"), spec.Cluster.ObjectLevelWorkloadIdentity)})
	for _, patch := range spec.Kustomize.Patches {
		if isFor(patch, deploymentKind.Kind, name) {
			c.addFlags(flagInPatch.FindAllString(patch.Patch, -1))
		}
	}
	// The instance's shards take the rest.
	delete(c.flags, "watch-label-selector")
	return c
}

// isFor reports whether a patch names an object's kind, and its name or none.
func isFor(patch types.Patch, kind, name string) bool {
	data, _ := yaml.YAMLToJSON([]byte(patch.Patch))
	kinds, names := gjson.GetBytes(data, "kind").Str, gjson.GetBytes(data, "metadata.name").Str
	if patch.Target != nil {
		kinds, names = patch.Target.Kind, patch.Target.Name
	}
	isKind, _ := regexp.MatchString("^(?:"+kinds+")$", kind)
	isName, _ := regexp.MatchString("^(?:"+cmp.Or(names, ".*")+")$", name)
	return isKind && isName
}

// syncObjects returns the source and the Kustomization that spec.sync stands for.
func (r *reconciler) syncObjects(spec instanceSpec) ([]*manifest.Object, error) {
	sync, namespace := spec.Sync, cmp.Or(r.resource.Key.Namespace, "default")
	source := map[string]any{"interval": "1m", "url": sync.URL}
	switch sync.Kind {
	case "GitRepository":
		source["ref"] = map[string]any{"name": sync.Ref}
	case "OCIRepository":
		source["ref"] = map[string]any{"tag": sync.Ref}
	case "Bucket":
		source = map[string]any{"interval": "1m", "endpoint": sync.URL, "bucketName": sync.Ref}
	default:
		return nil, r.resource.Invalid("spec.sync.kind", "spec.sync.kind must be GitRepository, OCIRepository or Bucket")
	}
	if sync.PullSecret != "" {
		source["secretRef"] = map[string]any{"name": sync.PullSecret}
	}
	if sync.Provider != "" {
		source["provider"] = sync.Provider
	}
	name := cmp.Or(sync.Name, namespace)
	kustomization := map[string]any{
		"interval": "10m", "path": sync.Path, "prune": true, "sourceRef": map[string]any{"kind": sync.Kind, "name": name},
	}
	if spec.Cluster.Multitenant {
		kustomization["serviceAccountName"] = kustomizeController
	}
	var objects []*manifest.Object
	for i, kind := range []install.Key{sourceReference{Kind: sync.Kind}.key(""), {GroupKind: kustomizationKind}} {
		object, err := manifest.FromContent(map[string]any{
			"apiVersion": cmp.Or(r.stableVersion(kind), kind.Group+"/v1"), "kind": kind.Kind,
			"metadata": map[string]any{"name": name, "namespace": namespace}, "spec": []map[string]any{source, kustomization}[i],
		}, r.resource.Locate("spec.sync"))
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	patches := slices.DeleteFunc(spec.Kustomize.Patches, func(patch types.Patch) bool {
		return !isFor(patch, sync.Kind, name) && !isFor(patch, kustomizationKind.Kind, name)
	})
	if len(patches) > 0 {
		var err error
		if objects, err = kustomize.Patch(r.env, objects, kustomizeEdits{Patches: patches}.applyTo); limit.IsExceeded(err) {
			return nil, err
		} else if err != nil {
			return nil, install.Refuse(finding.KustomizeBuildFailed, r.resource.Locate("spec.kustomize.patches"), "%v", err)
		}
	}
	objects = slices.DeleteFunc(objects, func(object *manifest.Object) bool { return object == nil })
	return install.WithMetadata(objects, spec.CommonMetadata.Labels, spec.CommonMetadata.Annotations)
}

// stableVersion returns the apiVersion at which the cluster serves a kind: v1 if it can.
func (r *reconciler) stableVersion(kind install.Key) string {
	if slices.Contains(r.env.Cluster.Target.APIVersions, kind.Group+"/v1/"+kind.Kind) {
		return kind.Group + "/v1"
	}
	return r.env.Cluster.ServedVersion(kind.GroupKind)
}
