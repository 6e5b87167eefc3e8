package render

import (
	"errors"
	"fmt"
	"maps"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/appset"
)

// expandApplicationSet generates Applications. A generator that cannot run does not keep the others from being checked.
func (r *renderer) expandApplicationSet(set *installer) error {
	var spec appset.Spec
	if err := set.decodeSpec(&spec); err != nil {
		return err
	}
	world := appset.World{Repository: r.gitTree, Clusters: func() []appset.Cluster { return r.clusters(set.key.namespace) }}
	inTemplate := func(path string) manifest.Source { return set.locate("spec.template." + path) }
	names, complete := map[string]bool{}, true
	for i, generator := range spec.Generators {
		field := fmt.Sprintf("spec.generators[%d]", i)
		applications, err := spec.Applications(generator, world)
		if unsupported := (*appset.UnsupportedError)(nil); errors.As(err, &unsupported) {
			err = cannotCheck(unsupported.Generator+" generator", "%v", err)
		}
		if err != nil {
			complete = false
			r.report(asRefusal(err, finding.InstallerSpecInvalid, set.locate(field)), set.owner())
		}
		for _, content := range applications {
			maps.Copy(content, map[string]any{"apiVersion": "argoproj.io/v1alpha1", "kind": applicationKind.Kind})
			object, err := manifest.FromContent(content, set.locate("spec.template"))
			switch {
			case err != nil:
				return err
			case object.Name == "":
				return set.invalid("spec.template.metadata", "it generates an Application with no name")
			case names[object.Name]:
				return set.invalid("spec.template.metadata.name", "it generates the Application %s twice", object.Name)
			}
			names[object.Name] = true
			key := objectKey{applicationKind, set.key.namespace, object.Name}
			set.generated = append(set.generated, &installer{Object: object, key: key, locate: inTemplate, parent: set})
		}
	}
	if len(names) == 0 && complete {
		r.addGap(set.key.String(), "it generates no Application from what is known here")
	}
	return nil
}
