package argocd

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/argocd/appset"
	"github.com/willrun/willrun/internal/render/install"
)

type applicationSpec struct {
	Project     string       `json:"project"`
	Source      *sourceSpec  `json:"source"`
	Sources     []sourceSpec `json:"sources"`
	Destination struct {
		Server    string `json:"server"`
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SyncPolicy struct {
		Automated *struct {
			Enabled    *bool `json:"enabled"`
			Prune      bool  `json:"prune"`
			AllowEmpty bool  `json:"allowEmpty"`
		} `json:"automated"`
		SyncOptions              []string          `json:"syncOptions"`
		ManagedNamespaceMetadata *install.Metadata `json:"managedNamespaceMetadata"`
	} `json:"syncPolicy"`
	IgnoreDifferences []ignoreRule `json:"ignoreDifferences"`
	SourceHydrator    *struct {
		DrySource sourceSpec `json:"drySource"`
	} `json:"sourceHydrator"`
}

// application is an Application while it is rendered.
type application struct {
	controller
	*install.Resource
	spec    applicationSpec
	sources []*applicationSource

	home     home
	settings *settings
	// project is nil where it is not known.
	project *project
	// target is its destination, as far as the spec tells. isElsewhere means that this is not the checked cluster.
	target      appset.Cluster
	isElsewhere bool
	// permitted holds the project's answers by namespace.
	permitted map[string]bool
	// tools are those that have rendered it, and unmodelled the gaps that it has.
	tools, unmodelled []string
}

func (app *application) isAutomated() bool {
	policy := app.spec.SyncPolicy.Automated
	return policy != nil && (policy.Enabled == nil || *policy.Enabled)
}

func (app *application) keyOf(object *manifest.Object) install.Key {
	return install.KeyOf(object, app.spec.Destination.Namespace)
}

func (c controller) syncApplication(one *install.Resource) ([]install.Step, error) {
	app := &application{controller: c, Resource: one, home: home{namespace: one.Key.Namespace}, permitted: map[string]bool{}}
	if err := app.readSpec(); err != nil {
		return nil, err
	}
	app.warnOfStrayOptions()
	app.checkIgnoreRules()
	return app.syncToDestination()
}

func (app *application) readSpec() error {
	one := app.Resource
	if err := one.DecodeSpec(&app.spec); err != nil {
		return err
	}
	add := func(spec sourceSpec, field, path string) {
		written := gjson.GetBytes(one.JSON, path).Raw
		app.sources = append(app.sources, &applicationSource{sourceSpec: spec, app: app, field: field, written: written})
	}
	switch {
	case app.spec.SourceHydrator != nil:
		add(app.spec.SourceHydrator.DrySource, "spec.sourceHydrator.drySource", "spec.sourceHydrator.drySource")
	case len(app.spec.Sources) > 0:
		for i, spec := range app.spec.Sources {
			add(spec, fmt.Sprintf("spec.sources[%d]", i), fmt.Sprintf("spec.sources.%d", i))
		}
	case app.spec.Source != nil:
		add(*app.spec.Source, "spec.source", "spec.source")
	default:
		return one.Invalid("spec", "it has neither source nor sources")
	}
	if destination := app.spec.Destination; (destination.Server == "") == (destination.Name == "") {
		return one.Invalid("spec.destination", "its destination must have either server or name")
	}
	return nil
}

// rehearse starts the first chart of an Application that goes where this one has gone. Any other may be for another cluster.
func (app *application) rehearse(env install.Env, one *install.Resource) bool {
	own := controller{env, app.destination, &destinations{}, newMemory(map[install.Key]lateObject{})}
	next := &application{controller: own, Resource: one, home: app.home, settings: app.settings}
	went, goes := &app.spec.Destination, &next.spec.Destination
	if next.readSpec() != nil || one.Key.Namespace != app.Key.Namespace || goes.Name != went.Name || goes.Server != went.Server {
		return false
	}
	for _, source := range next.sources {
		if source.Chart != "" || !isBlank(source.Helm) {
			_, _ = source.render() // Its turn meets the same fault.
			return true
		}
	}
	return false
}

// manifests renders every source. Of two objects with one identity, the later counts. It returns nil, with no error,
// if a chart has been reported already.
func (app *application) manifests() ([]*manifest.Object, error) {
	objects, positions := []*manifest.Object{}, map[install.Key]int{}
	for _, one := range app.sources {
		rendered, err := one.render()
		if err != nil || rendered == nil {
			app.noteGiven()
			return nil, err
		}
		for _, object := range rendered {
			key := app.keyOf(object)
			if position, repeated := positions[key]; repeated && key.Name != "" {
				objects[position] = object
				continue
			}
			positions[key] = len(objects)
			objects = append(objects, object)
		}
	}
	return objects, nil
}
