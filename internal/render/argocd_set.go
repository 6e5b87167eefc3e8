package render

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/appset"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// expandApplicationSet generates Applications. A generator that cannot run does not keep the others from being checked.
func (r *renderer) expandApplicationSet(set *installer) error {
	var spec appset.Spec
	if err := set.decodeSpec(&spec); err != nil {
		return err
	}
	var bounds templateBounds
	watch := &limit.Watch{What: set.Source.String() + ": the expansion of " + set.key.String()}
	var readsFiles, readsClusters bool
	world := appset.World{
		Repository: func(url, revision string) (*source.Tree, error) {
			defer watch.Pause()()
			readsFiles = true
			return r.gitTree(url, revision)
		},
		Clusters: func() []appset.Cluster {
			defer watch.Pause()()
			readsClusters = true
			return markHidden(r.clusters(set.key.namespace), set)
		},
		Funcs: bounds.on(templateFuncs(install.Target{})),
	}
	inTemplate := func(path string) manifest.Source { return set.locate("spec.template." + path) }
	names, complete := map[string]bool{}, true
	for i, generator := range spec.Generators {
		field := fmt.Sprintf("spec.generators[%d]", i)
		applications, err := limit.Run(watch, func() ([]map[string]any, error) { return unlessHidden(spec.Applications(generator, world)) })
		if limit.IsExceeded(err) {
			return err
		} else if bounds.exceeded != nil {
			return fmt.Errorf("%s: %w", set.locate("spec.template"), bounds.exceeded)
		}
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
			case len(validation.IsDNS1123Subdomain(object.Name)) > 0:
				return set.invalid("spec.template.metadata.name", "it generates the name %q, which no Application can have%s", object.Name, nameHint(object.Name, spec.GoTemplate))
			case names[object.Name]:
				return set.invalid("spec.template.metadata.name", "it generates the Application %s twice", object.Name)
			}
			names[object.Name] = true
			key := objectKey{applicationKind, set.key.namespace, object.Name}
			set.generated = append(set.generated, &installer{Object: object, key: key, locate: inTemplate, parent: set})
		}
	}
	if len(names) == 0 && complete {
		r.explainEmptySet(set, readsClusters, readsFiles)
	}
	return nil
}

// explainEmptySet tells a set that has nothing to deploy from one that may have more than can be seen.
func (r *renderer) explainEmptySet(set *installer, readsClusters, readsFiles bool) {
	name, secrets := set.key.String(), coreKey("Secret", set.key.namespace, "")
	const unmatched = "it matches none of the clusters that are known here, but "
	switch awaited := r.plan.MayBring(name, secrets.GroupKind, secrets.namespace, ""); {
	case readsClusters && !r.seesClusters(set):
		r.addGap(name, unmatched+"Argo CD's cluster Secrets were not read")
	case readsClusters && awaited != "":
		r.addGap(name, unmatched+"a cluster's Secret may be missing: "+awaited)
	case readsClusters:
		r.addNote("%s matches no cluster, so it deploys nothing", name)
	case readsFiles:
		// Not addGap: it has been seen to bring nothing that the others could need.
		r.plan.Gaps = append(r.plan.Gaps, finding.Gap{What: name, Why: "its git generator yields no Application", Blocking: true})
	default:
		r.addNote("%s generates no Application, so it deploys nothing", name)
	}
}

// seesClusters is false if the checked cluster may have a Secret with labels that are not known here.
func (r *renderer) seesClusters(set *installer) bool {
	place := r.place()
	return r.target.Listed == nil || r.target.Listed("v1", "Secret", set.key.namespace) || place != nil && place.Own.Stated
}

func nameHint(name string, goTemplate bool) string {
	switch {
	case !goTemplate && strings.Contains(name, "{{."), !goTemplate && strings.Contains(name, "{{ ."):
		return "; a parameter with a leading dot needs goTemplate: true"
	case strings.Contains(name, "{{"), strings.Contains(name, "<no value>"):
		return "; the generator gives no such parameter"
	}
	return "; use lower-case letters, digits, dashes and dots"
}
