package helm

import (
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
	// InItem is a mapping in a list of a helmfile's last document, and InSetItem an entry with a name and a value there.
	InItem
	InSetItem
)

// Location says where a layer of values is written.
type Location struct {
	Form Form
	File string
	// Holder is the object that has the layer at Field. Without one, Field is in the File.
	Holder *manifest.Object
	Field  values.Path
}

// LayerInfo describes one source of a chart's values, for those who would change it.
type LayerInfo struct {
	Location
	// Name is a file's path, or says in words where the layer is. For a flag it is the flag without its text.
	Name   string
	Values map[string]any
	Secret bool
	// Reused marks the installed release's values, which Helm uses only while it is given no others.
	Reused bool
}

// Layers returns the sources of the values, the lowest first.
func (c *ChartValues) Layers() []LayerInfo {
	layers := make([]LayerInfo, len(c.job.Layers))
	for i, layer := range c.job.Layers {
		layers[i] = LayerInfo{Location: layer.Origin.Location, Name: layer.Origin.Name, Values: c.own[i], Secret: layer.Origin.Secret}
		if layer.Origin.Location.Form == InFlag {
			layers[i].Name = string(layer.Syntax)
		} else if layer.Origin.ChartsOwn {
			layers[i].Location, layers[i].Reused, layers[i].Secret = Location{}, layer.Origin.Secret, false
		}
	}
	return layers
}

// Inline is where the chart's installer takes values that are written in it. The command line has no such place.
func (c *ChartValues) Inline() Location { return c.job.Inline }

// Owner is the Application or HelmRelease that installs the chart, if one does.
func (c *ChartValues) Owner() finding.Object { return c.job.Owner }

// Release is the release that the chart is rendered as.
func (c *ChartValues) Release() install.Release { return c.job.Release }

// Name is the chart's name.
func (c *ChartValues) Name() string { return c.job.Chart.Name() }

// LocationIn is the location of a field that has no dot or bracket in its keys, such as spec.sources[1].helm.values.
func LocationIn(form Form, holder *manifest.Object, field string) Location {
	location := Location{Form: form, Holder: holder}
	for _, step := range strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		if index, err := strconv.Atoi(step); err == nil {
			location.Field = append(location.Field, index)
		} else {
			location.Field = append(location.Field, step)
		}
	}
	return location
}

// At says where the layer is written.
func (l Layer) At(location Location) Layer {
	l.Origin.Location = location
	return l
}
