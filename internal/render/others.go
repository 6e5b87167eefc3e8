package render

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// restOfRepository is the application of the objects that takeFromOthers adds. No report names it.
const restOfRepository = "the rest of the repository"

// takeFromOthers keeps what the named resources may need of the applications that are left out: sources, variables, namespaces,
// and the objects that they name, such as a Gateway. It also notes which applications are only context.
func (f *family) takeFromOthers(surveyed []install.Step, focus *focus, installsRoot bool) {
	env := f.q.env
	followed := map[string]bool{"": installsRoot}
	env.Out.Context = map[string]bool{restOfRepository: true}
	for key, one := range focus.all {
		followed[key.String()], env.Out.Context[key.String()] = focus.follows(one.Resource), !focus.isWanted(one.Resource)
	}
	mentioned := map[string]bool{}
	for _, step := range surveyed {
		for _, object := range slices.Concat(step.Objects, step.Unserved) {
			isNamed, deploys := f.files[install.RealPath(object.Source.File)], f.q.deploys(object)
			if isNamed && !deploys {
				delete(env.Out.Context, step.Application)
				f.isRootNamed = f.isRootNamed || step.Application == ""
			}
			if followed[step.Application] && !deploys || focus.targets[install.KeyOf(object, step.Namespace)] {
				addStrings(mentioned, gjson.GetBytes(object.JSON, "[kind,spec]"))
			}
		}
	}
	var namespaces, others []install.Step
	for _, step := range surveyed {
		for _, object := range slices.Concat(step.Objects, step.Unserved) {
			if followed[step.Application] || f.q.deploys(object) || f.files[install.RealPath(object.Source.File)] {
				continue
			}
			key := install.KeyOf(object, step.Namespace)
			isCore := func(kinds ...string) bool { return key.Group == "" && slices.Contains(kinds, key.Kind) }
			if env.Installers.Own(key.GroupKind) || isCore("ConfigMap", "Secret") {
				env.Cluster.Planned[key] = object
			}
			kept := install.Step{Namespace: step.Namespace, IfExists: install.Keep, Application: restOfRepository}
			kept.Objects = []*manifest.Object{object}
			switch {
			case isCore("Namespace"), install.IsCRD(object) && mentioned[install.DefinedKind(object).Kind]:
				namespaces = append(namespaces, kept)
			case mentioned[key.Name] && !env.Installers.Own(key.GroupKind) && !hasPods(object):
				others = append(others, kept)
			}
		}
	}
	env.Out.Steps = slices.Concat(env.Out.Steps, namespaces, others)
}

func addStrings(found map[string]bool, value gjson.Result) {
	if value.Type != gjson.JSON {
		found[value.Str] = true
		return
	}
	value.ForEach(func(_, child gjson.Result) bool {
		addStrings(found, child)
		return true
	})
}

func hasPods(object *manifest.Object) bool {
	return len(gjson.GetBytes(object.JSON, "spec.[containers,template.spec.containers,jobTemplate]").Array()) > 0
}
