package argocd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

const (
	hookAnnotation     = "argocd.argoproj.io/hook"
	helmHookAnnotation = "helm.sh/hook"
)

var (
	// engineHookTypes are those that a sync knows. The two for deletion are run by another part of Argo CD.
	engineHookTypes = slices.Concat(syncPhases, []string{"Skip", "SyncFail"})
	hookTypes       = slices.Concat(engineHookTypes, []string{"PreDelete", "PostDelete"})
	helmPhases      = map[string]string{
		"pre-install": "PreSync", "pre-upgrade": "PreSync", "post-install": "PostSync", "post-upgrade": "PostSync",
	}
)

// annotations gives the value of one of an object's annotations, whether the object is written or live.
type annotations = func(key string) string

func isHook(annotation annotations) bool {
	helm := annotation(helmHookAnnotation)
	return annotation(hookAnnotation) != "" || helm != "" && helm != "crd-install"
}

// hookTypesOf reads Helm's annotation only if Argo CD's own names no type.
func hookTypesOf(annotation annotations) []string {
	isUnknown := func(one string) bool { return !slices.Contains(engineHookTypes, one) }
	types := slices.DeleteFunc(commaList(annotation(hookAnnotation)), isUnknown)
	if len(types) == 0 {
		for _, event := range commaList(annotation(helmHookAnnotation)) {
			types = append(types, helmPhases[event])
		}
	}
	return types
}

func waveOf(annotation annotations) int {
	wave, err := strconv.Atoi(annotation("argocd.argoproj.io/sync-wave"))
	if err != nil {
		wave, _ = strconv.Atoi(annotation("helm.sh/hook-weight"))
	}
	return wave
}

// deletePolicies says when a hook is deleted. With no policy that Argo CD knows, that is before it is made again.
func deletePolicies(object *manifest.Object) (beforeCreation, afterSuccess bool) {
	own := commaList(object.Annotation("argocd.argoproj.io/hook-delete-policy"))
	helm := commaList(object.Annotation("helm.sh/hook-delete-policy"))
	has := func(ownName, helmName string) bool {
		return slices.Contains(own, ownName) || slices.Contains(helm, helmName)
	}
	afterSuccess = has("HookSucceeded", "hook-succeeded")
	return has("BeforeHookCreation", "before-hook-creation") || !afterSuccess && !has("HookFailed", "hook-failed"), afterSuccess
}

// warnOfUnknownHooks tells of a misspelt type, which makes an object a hook that never runs.
func (app *application) warnOfUnknownHooks(object *manifest.Object) {
	for _, written := range commaList(object.Annotation(hookAnnotation)) {
		if slices.Contains(hookTypes, written) {
			continue
		}
		message := fmt.Sprintf("Argo CD has no hook type %q, and applies nothing for it", written)
		if i := slices.IndexFunc(hookTypes, func(known string) bool { return values.Resembles(written, known) }); i >= 0 {
			message += "; it reads " + hookTypes[i]
		}
		app.env.Out.AddWarning(finding.InstallerSettingIgnored, app.keyOf(object).Object(),
			object.Locate("metadata.annotations["+hookAnnotation+"]"), message)
	}
}

// requireName refuses generateName where Argo CD applies the object, and does not create it.
func (app *application) requireName(object *manifest.Object, how install.Apply) {
	if object.Name == "" && !isHook(object.Annotation) && how.Method != install.Replace {
		app.env.Out.AddError(finding.InstallerSpecInvalid, app.Identity(), object.Locate("metadata"),
			fmt.Sprintf("a %s has no metadata.name, and Argo CD makes a name from generateName only for a hook", object.GVK.Kind))
	}
}

// namedHook gives a hook the name that Argo CD makes of its generateName: PREFIX, the revision, the phase and the time.
// The API server would shorten a long prefix, and Argo CD does not. Zeros stand for the commit and the time. A hook
// whose name is certainly valid keeps its generateName, by which reports know it.
func (app *application) namedHook(object *manifest.Object, phase string) (*manifest.Object, error) {
	if object.Name != "" {
		return object, nil
	}
	revision := ""
	if only := app.sources[0]; len(app.spec.Sources) == 0 && only.Chart != "" {
		revision = fmt.Sprintf("%.7s", only.revision)
	} else if len(app.spec.Sources) == 0 && strings.HasPrefix(only.RepoURL, "oci://") {
		revision = "sha256:"
	} else if len(app.spec.Sources) == 0 {
		revision = "0000000"
	}
	name := gjson.GetBytes(object.JSON, "metadata.generateName").Str + strings.ToLower(revision+"-"+phase) + "-0000000000"
	if len(name) <= validation.DNS1123LabelMaxLength && len(validation.IsDNS1123Subdomain(name)) == 0 {
		return object, nil
	}
	content, err := object.Unstructured()
	if err != nil {
		return nil, err
	}
	content.SetName(name)
	return object.WithContent(content.Object)
}
