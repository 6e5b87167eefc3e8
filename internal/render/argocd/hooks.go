package argocd

import (
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

const hookAnnotation = "argocd.argoproj.io/hook"

var hookTypes = slices.Concat(syncPhases, []string{"Skip", "SyncFail", "PreDelete", "PostDelete"})

// warnOfUnknownHooks tells of a misspelt type, which makes an object a hook that never runs.
func (app *application) warnOfUnknownHooks(object *manifest.Object) {
	for _, written := range commaList(object, hookAnnotation) {
		if slices.Contains(hookTypes, written) {
			continue
		}
		message := fmt.Sprintf("Argo CD has no hook type %q, and applies nothing for it", written)
		if i := slices.IndexFunc(hookTypes, func(known string) bool { return values.Resembles(written, known) }); i >= 0 {
			message += "; it reads " + hookTypes[i]
		}
		app.env.Out.AddWarning(finding.InstallerSettingIgnored, install.KeyOf(object, app.spec.Destination.Namespace).Object(),
			object.Locate("metadata.annotations["+hookAnnotation+"]"), message)
	}
}

// requireName refuses generateName where Argo CD applies the object, and does not create it.
func (app *application) requireName(object *manifest.Object, hook bool) {
	if object.Name == "" && !hook && !app.hasOption(object, "Replace=true") {
		app.env.Out.AddError(finding.InstallerSpecInvalid, app.Identity(), object.Locate("metadata"),
			fmt.Sprintf("a %s has no metadata.name, and Argo CD makes a name from generateName only for a hook", object.GVK.Kind))
	}
}
