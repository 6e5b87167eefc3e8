package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// Form is the way in which a layer of values is written.
type Form int

const (
	// Elsewhere is a layer that cannot be edited, such as a file parameter.
	Elsewhere Form = iota
	// InFile is a values file.
	InFile
	// InField is a mapping in an object, and InText a string of YAML in one.
	InField
	InText
	// InParameter is an entry of an Application's parameters.
	InParameter
	// InFlag is --set or one of its siblings.
	InFlag
)

// Home says where a layer of values is written, for those who would change it.
type Home struct {
	Form Form
	File string
	// Holder is the object that has the layer at Field.
	Holder *manifest.Object
	Field  values.Path
}

// Layer is one source of a chart's values.
type Layer struct {
	Home
	// Name is a file's path, or says in words where the layer is. For a flag it is the flag without its text.
	Name   string
	Values map[string]any
	Secret bool
	// Reused marks the installed release's values, which Helm uses only while it is given no others.
	Reused bool
}

// Layers returns the sources of the values, the lowest first.
func (c *ChartValues) Layers() []Layer {
	layers := make([]Layer, len(c.job.layers))
	for i, layer := range c.job.layers {
		layers[i] = Layer{Home: layer.origin.home, Name: layer.origin.name, Values: c.own[i], Secret: layer.origin.secret}
		if layer.origin.home.Form == InFlag {
			layers[i].Name = string(layer.syntax)
		} else if layer.origin.chartsOwn {
			layers[i].Home, layers[i].Reused, layers[i].Secret = Home{}, layer.origin.secret, false
		}
	}
	return layers
}

// Inline is where the chart's installer takes values that are written in it. The command line has no such place.
func (c *ChartValues) Inline() Home { return c.job.inline }

// Owner is the Application or HelmRelease that installs the chart, if one does.
func (c *ChartValues) Owner() finding.Object { return c.job.owner }

// Release is the release that the chart is rendered as.
func (c *ChartValues) Release() install.Release { return c.job.release }

// Name is the chart's name.
func (c *ChartValues) Name() string { return c.job.chart.Name() }

// Charts returns the charts that were rendered, and those that a value keeps from it.
func (p *Plan) Charts() []*ChartValues {
	return slices.Concat(p.charts, slices.Compact(slices.Clone(p.broken)))
}

// homeIn is the home at a field that has no dot or bracket in its keys, such as spec.sources[1].helm.values.
func homeIn(form Form, holder *manifest.Object, field string) Home {
	home := Home{Form: form, Holder: holder}
	for _, step := range strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		if index, err := strconv.Atoi(step); err == nil {
			home.Field = append(home.Field, index)
		} else {
			home.Field = append(home.Field, step)
		}
	}
	return home
}

func (l valueLayer) at(home Home) valueLayer {
	l.origin.home = home
	return l
}

// Route is what an object passes through between its file and the cluster.
type Route struct {
	// Kustomization is the file of the outermost kustomization that builds it, or "".
	Kustomization string
	// Installer is the Application or Flux resource that delivers it, if one does.
	Installer *manifest.Object
	// input names the input that holds it.
	input string
}

type routeKey struct {
	source manifest.Source
	object string
}

// RouteOf returns the route of one of the steps' objects.
func (p *Plan) RouteOf(object *manifest.Object) Route {
	return p.routes[routeKey{object.Source, object.String()}]
}

func (p *Plan) noteRoute(object *manifest.Object, note func(*Route)) {
	route := p.RouteOf(object)
	note(&route)
	if p.routes == nil {
		p.routes = map[routeKey]Route{}
	}
	p.routes[routeKey{object.Source, object.String()}] = route
}
