package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

var (
	applicationKind    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	applicationSetKind = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
	appProjectKind     = schema.GroupKind{Group: "argoproj.io", Kind: "AppProject"}
	helmReleaseKind    = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	kustomizationKind  = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	resourceSetKind    = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}
)

// isInstaller reports whether objects of a kind make Argo CD or Flux deploy others.
func isInstaller(kind schema.GroupKind) bool {
	return slices.Contains([]schema.GroupKind{applicationKind, applicationSetKind, helmReleaseKind, kustomizationKind, resourceSetKind}, kind)
}

// belongsToInstaller reports whether a kind is one of Argo CD's or Flux's own.
func belongsToInstaller(kind schema.GroupKind) bool {
	return isInstaller(kind) || kind == appProjectKind || strings.HasSuffix(kind.Group, ".fluxcd.io") || kind.Group == resourceSetKind.Group
}

func isFluxSource(kind schema.GroupKind) bool {
	return strings.HasPrefix(kind.Group, "source.") && strings.HasSuffix(kind.Group, ".fluxcd.io")
}

// installer is an Application, an ApplicationSet, a HelmRelease or a Kustomization.
type installer struct {
	*manifest.Object
	key objectKey
	// locate finds one of its fields. For a generated Application that is in the ApplicationSet's template.
	locate func(path string) manifest.Source
	// parent is the installer that delivered it, or nil if it is an input.
	parent *installer
	turn
}

func (i *installer) owner() finding.Object { return i.key.object() }

func (i *installer) dependencies() (keys []objectKey) {
	for _, dependency := range gjson.GetBytes(i.JSON, "spec.dependsOn").Array() {
		keys = append(keys, objectKey{i.key.GroupKind, cmp.Or(dependency.Get("namespace").Str, i.key.namespace), dependency.Get("name").Str})
	}
	return keys
}

func (i *installer) invalid(field, format string, args ...any) *refusal {
	return refuse(finding.InstallerSpecInvalid, i.locate(field), format, args...)
}

func (i *installer) decodeSpec(into any) error {
	spec := gjson.GetBytes(i.JSON, "spec")
	if !spec.IsObject() {
		return i.invalid("spec", "it has no spec")
	}
	// As for the API server, a key in another letter case is another key.
	err := utiljson.Unmarshal([]byte(spec.Raw), into)
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return err
	}
	field := "spec" + pathAt(gjson.Parse(spec.Raw), int(mismatch.Offset))
	got := strings.NewReplacer("bool", "boolean", "array", "list", "object", "mapping").Replace(strings.Fields(mismatch.Value)[0])
	if mismatch.Type.Kind().String() == "string" && got != "list" && got != "mapping" {
		return i.invalid(field, "%s must be a string, not a %s: put it in quotes", field, got)
	}
	return i.invalid(field, "%s cannot be a %s", field, got)
}

// pathAt names the innermost value that a decoder was reading at an offset. Its own path has no indexes.
func pathAt(value gjson.Result, offset int) string {
	path, index := "", 0
	if value.Type != gjson.JSON {
		return ""
	}
	value.ForEach(func(key, child gjson.Result) bool {
		if offset > child.Index && offset <= child.Index+len(child.Raw) {
			if path = "." + key.Str; value.IsArray() {
				path = fmt.Sprintf("[%d]", index)
			}
			path += pathAt(child, offset)
		}
		index++
		return path == ""
	})
	return path
}

// carryOut adds an installer's steps, or reports why it has none.
func (r *renderer) carryOut(one *installer) {
	r.warnOfStrayFields(one)
	var err error
	switch one.key.GroupKind {
	case applicationKind:
		err = r.syncApplication(one)
	case applicationSetKind:
		err = r.expandApplicationSet(one)
	case helmReleaseKind:
		err = r.reconcileHelmRelease(one)
	case kustomizationKind:
		err = r.reconcileKustomization(one)
	default:
		r.addGap(one.key.String(), "willrun does not render the templates of Flux Operator")
	}
	if err == nil {
		return
	}
	refused := asRefusal(err, finding.ManifestUnreadable, one.Source)
	if refused.at.File == "" {
		refused.at = one.Source
	}
	r.report(refused, one.owner())
}

// settle takes in the steps that were added since before: their objects become known, their CRDs served, and the
// installers among them queued. The name is that of what made them, and application what reports call it.
func (r *renderer) settle(before Plan, name, application string, parent *installer) {
	defer r.plan.credit(before, application)
	added := slices.Clone(r.plan.Steps[len(before.Steps):])
	if len(added) == 0 && finding.HasError(r.plan.Findings[len(before.Findings):]) {
		r.addUnseen(name)
	}
	r.plan.Steps = r.plan.Steps[:len(before.Steps)]
	var delivered []*installer
	for _, step := range added {
		if step.IfExists != install.Skip {
			r.target.APIVersions = append(r.target.APIVersions, definedAPIVersions(step.Objects)...)
		}
		objects := step.Objects
		step.Objects, step.Application = nil, application
		if parent != nil {
			step.NamespaceAdvice = namespaceAdvice[parent.key.GroupKind]
		}
		for _, object := range objects {
			if object = r.withoutEncryption(object, step.Namespace); object == nil {
				continue
			}
			key := keyOf(object, step.Namespace)
			// Of two clusters' folders the first one's installers are checked, and they need their own sources.
			if earlier := r.known[key]; parent == nil && earlier != nil && isFluxSource(key.GroupKind) && !bytes.Equal(earlier.JSON, object.JSON) {
				r.addDefinedTwice(key, object.Source, earlier.Source)
				continue
			}
			r.known[key] = object
			r.noteOtherInstaller(object, key)
			if parent != nil {
				r.plan.noteRoute(object, func(route *Route) { route.Installer = parent.Object })
			}
			if isInstaller(key.GroupKind) {
				delivered = append(delivered, &installer{Object: object, key: key, locate: object.Locate, parent: parent})
			}
			if belongsToInstaller(key.GroupKind) && r.servedVersion(key.GroupKind) == "" {
				r.addNote("%s is taken to be installed; without its CRDs in the cluster, its own objects are not validated", productOf(key.GroupKind))
				continue
			}
			step.Objects = append(step.Objects, object)
		}
		if len(step.Objects)+len(step.Delete) > 0 {
			r.plan.Steps = append(r.plan.Steps, step)
		}
	}
	r.enqueue(delivered)
}

func productOf(kind schema.GroupKind) string {
	if kind.Group == applicationKind.Group {
		return "Argo CD"
	}
	return "Flux"
}

// presumeInstallerNamespaces adds the namespace that Argo CD or Flux runs in, where the cluster shows neither.
func (r *renderer) presumeInstallerNamespaces() error {
	for _, home := range []string{argoHome, fluxHome} {
		presumed := slices.ContainsFunc(slices.Collect(maps.Keys(r.queue.byKey)), func(key objectKey) bool {
			return key.namespace == home && r.servedVersion(key.GroupKind) == ""
		})
		used := slices.ContainsFunc(slices.Collect(maps.Keys(provisions(r.plan.Steps))), func(key objectKey) bool { return key.namespace == home })
		if !presumed || !used || r.has(coreKey("Namespace", "", home)) {
			continue
		}
		namespace, err := newNamespace(home, nil, nil, manifest.Source{})
		if err != nil {
			return err
		}
		r.plan.Steps = slices.Insert(r.plan.Steps, 0, install.Step{Objects: []*manifest.Object{namespace}, IfExists: install.Keep})
	}
	return nil
}

// requireNamespaces reports the objects that an installer with no default namespace cannot apply.
func (r *renderer) requireNamespaces(one *installer, objects []*manifest.Object) {
	for _, object := range objects {
		builtIn, _ := kube.LookupBuiltIn(object.GVK)
		if object.Namespace == "" && (builtIn.Namespaced || belongsToInstaller(object.GVK.GroupKind())) {
			r.addError(finding.NamespaceNotSpecified, keyOf(object, "").object(), object.Locate("metadata"),
				fmt.Sprintf("it names no namespace, and %s gives it none", one.key))
		}
	}
}

func indexed(field string, index int) string { return fmt.Sprintf("%s[%d]", field, index) }

func pathKeys(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == '.' || c == '[' })
}
