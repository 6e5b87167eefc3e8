package argocd

import (
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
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
		SyncOptions              []string         `json:"syncOptions"`
		ManagedNamespaceMetadata install.Metadata `json:"managedNamespaceMetadata"`
	} `json:"syncPolicy"`
	SourceHydrator *struct {
		DrySource sourceSpec `json:"drySource"`
	} `json:"sourceHydrator"`
}

// application is an Application while it is rendered.
type application struct {
	controller
	*install.Resource
	spec    applicationSpec
	sources []*applicationSource
}

func (c controller) syncApplication(one *install.Resource) ([]install.Step, error) {
	app := &application{controller: c, Resource: one}
	if err := one.DecodeSpec(&app.spec); err != nil {
		return nil, err
	}
	add := func(spec sourceSpec, field, path string) {
		written := gjson.GetBytes(one.JSON, path).Raw
		app.sources = append(app.sources, &applicationSource{sourceSpec: spec, app: app, field: field, written: written})
	}
	for i, spec := range app.spec.Sources {
		add(spec, fmt.Sprintf("spec.sources[%d]", i), fmt.Sprintf("spec.sources.%d", i))
	}
	switch {
	case len(app.sources) > 0:
	case app.spec.Source != nil:
		add(*app.spec.Source, "spec.source", "spec.source")
	case app.spec.SourceHydrator != nil:
		add(app.spec.SourceHydrator.DrySource, "spec.sourceHydrator.drySource", "spec.sourceHydrator.drySource")
	default:
		return nil, one.Invalid("spec", "it has neither source nor sources")
	}
	if destination := app.spec.Destination; (destination.Server == "") == (destination.Name == "") {
		return nil, one.Invalid("spec.destination", "its destination must have either server or name")
	}
	app.warnOfStrayOptions()
	return app.syncToDestination()
}

// manifests renders every source. Of two objects with one identity, the later counts. It returns nil, with no error,
// if a chart has been reported already.
func (app *application) manifests() ([]*manifest.Object, error) {
	objects, positions := []*manifest.Object{}, map[install.Key]int{}
	for _, one := range app.sources {
		rendered, err := one.render()
		if err != nil || rendered == nil {
			return nil, err
		}
		for _, object := range rendered {
			key := install.KeyOf(object, app.spec.Destination.Namespace)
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
