package argocd

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/argocd/appset"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// expandApplicationSet generates Applications. A generator that cannot run does not keep the others from being checked.
func (c controller) expandApplicationSet(set *install.Resource) ([]install.Step, error) {
	before := c.env.Out.Mark()
	if err := c.generate(set); err != nil {
		return nil, err
	}
	c.checkSetControls(set)
	if added := c.env.Out.Since(before); len(added.Unseen) > 0 || finding.HasError(added.Findings) {
		return nil, nil
	}
	return c.deleteUngenerated(set), nil
}

// deleteUngenerated removes what those Applications have deployed that the set no longer generates.
func (c controller) deleteUngenerated(set *install.Resource) (steps []install.Step) {
	if !deletesApplications(set.Object) || !c.runsHere(set.Key.Namespace) {
		return nil
	}
	generated := map[install.Key]bool{}
	for _, one := range set.Generated {
		generated[one.Key] = true
	}
	for _, entry := range statusResources(c.stored(set.Key)) {
		if key := install.NewKey(applicationKind, set.Key.Namespace, entry.Get("name").Str); !generated[key] {
			steps = append(steps, c.cascade(key, newSettings(c.stored(settingsKey(key.Namespace))).tracking)...)
		}
	}
	return steps
}

func (c controller) generate(set *install.Resource) error {
	var spec appset.Spec
	if err := set.DecodeSpec(&spec); err != nil {
		return err
	}
	var bounds helm.TemplateBounds
	watch := &limit.Watch{What: set.Source.String() + ": the expansion of " + set.Key.String()}
	var readsFiles, readsClusters bool
	environment := appset.Environment{
		Repository: func(url, revision string) (*source.Tree, error) {
			defer watch.Pause()()
			readsFiles = true
			return c.env.Files.GitTree(url, revision)
		},
		Clusters: func() []appset.Cluster {
			defer watch.Pause()()
			readsClusters = true
			return markHidden(c.clusters(set.Key.Namespace), set)
		},
		Funcs: bounds.On(helm.TemplateFuncs(install.Target{})),
	}
	inTemplate := func(path string) manifest.Source { return set.Locate("spec.template." + path) }
	names, complete := map[string]bool{}, true
	for i, generator := range spec.Generators {
		field := fmt.Sprintf("spec.generators[%d]", i)
		applications, err := limit.Run(watch, func() ([]map[string]any, error) {
			return unlessHidden(spec.Applications(generator, environment))
		})
		if limit.IsExceeded(err) {
			return err
		} else if bounds.Exceeded != nil {
			return fmt.Errorf("%s: %w", set.Locate("spec.template"), bounds.Exceeded)
		}
		if unsupported := (*appset.UnsupportedError)(nil); errors.As(err, &unsupported) {
			err = install.CannotCheck(finding.NotRendered, unsupported.Generator+" generator", "%v", err)
		}
		if err != nil {
			complete = false
			refused := install.AsRefusal(err, finding.InstallerSpecInvalid, set.Locate(field))
			if err := c.env.Report(refused, set.Identity()); err != nil {
				return err
			}
		}
		for _, content := range applications {
			maps.Copy(content, map[string]any{"apiVersion": "argoproj.io/v1alpha1", "kind": applicationKind.Kind})
			object, err := manifest.FromContent(content, set.Locate("spec.template"))
			switch {
			case err != nil:
				return err
			case object.Name == "":
				return set.Invalid("spec.template.metadata", "it generates an Application with no name")
			case len(validation.IsDNS1123Subdomain(object.Name)) > 0:
				hint := nameHint(object.Name, spec.GoTemplate)
				const format = "it generates the name %q, which no Application can have%s"
				return set.Invalid("spec.template.metadata.name", format, object.Name, hint)
			case names[object.Name]:
				return set.Invalid("spec.template.metadata.name", "it generates the Application %s twice", object.Name)
			}
			names[object.Name] = true
			key := install.NewKey(applicationKind, set.Key.Namespace, object.Name)
			set.Generated = append(set.Generated, &install.Resource{Object: object, Key: key, Locate: inTemplate, Parent: set})
		}
	}
	if len(names) == 0 && complete {
		c.explainEmptySet(set, readsClusters, readsFiles)
	}
	return nil
}

// explainEmptySet tells a set that has nothing to deploy from one that may have more than can be seen.
func (c controller) explainEmptySet(set *install.Resource, readsClusters, readsFiles bool) {
	name, secrets := set.Key.String(), install.CoreKey("Secret", set.Key.Namespace, "")
	const unmatched = "it matches none of the clusters that are known here, but "
	switch awaited := c.env.Out.MayBring(name, secrets.GroupKind, secrets.Namespace, ""); {
	case readsClusters && !c.seesClusters(set):
		c.env.Out.AddUnrendered(blockingGap(finding.NotRead, set, unmatched+"Argo CD's cluster Secrets were not read"))
	case readsClusters && awaited != "":
		c.env.Out.AddUnrendered(blockingGap(finding.NotRendered, set, unmatched+"a cluster's Secret may be missing: "+awaited))
	case readsClusters:
		c.env.Out.AddNote("%s matches no cluster, so it deploys nothing", name)
	case readsFiles:
		c.env.Out.AddWarning(finding.ArgoCDDeploysNothing, set.Identity(), set.Locate("spec.generators"),
			"its git generator yields no Application")
	default:
		c.env.Out.AddNote("%s generates no Application, so it deploys nothing", name)
	}
}

// seesClusters is false if the checked cluster may have a Secret with labels that are not known here.
func (c controller) seesClusters(set *install.Resource) bool {
	place := c.place()
	return c.env.Cluster.Lists("v1", "Secret", set.Key.Namespace) || place != nil && place.Own.Stated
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
