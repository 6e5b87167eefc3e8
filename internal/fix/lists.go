package fix

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/values"
	"github.com/willrun/willrun/internal/yamledit"
)

// layerOfList returns the layer that gives a list, unless it is the chart's default.
func layerOfList(chart *helm.ChartValues, list values.Path) (helm.LayerInfo, bool) {
	for _, layer := range slices.Backward(chart.Layers()) {
		if depthIn(layer, list) == len(list) {
			return layer, true
		}
	}
	return helm.LayerInfo{}, false
}

// canWriteItems is false for a setting in a list that a flag or a Secret gives. All of that list would have to be copied into a file.
func (d *draft) canWriteItems(chart *helm.ChartValues, settings []values.Setting) bool {
	return !slices.ContainsFunc(settings, func(setting values.Setting) bool {
		list, isInList := setting.Path.List()
		if !isInList {
			return false
		}
		layer, given := layerOfList(chart, list)
		return given && !d.canEdit(layer)
	})
}

// writeItem changes a value in an item of a list: where the user wrote the list, or else in a copy of the chart's default.
func (f *fixer) writeItem(d *draft, chart *helm.ChartValues, list values.Path, setting values.Setting, change *Change) error {
	if layer, given := layerOfList(chart, list); given {
		edit := yamledit.Set(yamledit.Path(setting.Path), setting.Value)
		if setting.Value == values.Unset {
			edit = yamledit.Delete(yamledit.Path(setting.Path))
		}
		return d.editLayer(layer.Location, change, func(any) yamledit.Edit { return edit })
	}
	// The chart has not seen this round's other edits of the copy.
	place := fmt.Sprint("items of", chart.Owner(), chart.Release(), list)
	items, _ := chart.Lab.Value(list)
	if edited, found := d.claims[place]; found {
		items = nil
		_ = json.Unmarshal([]byte(edited), &items) // It was marshalled below.
	}
	items, _ = list.In(values.Apply(nil, []values.Setting{{Path: list, Value: items}, setting}))
	edited, _ := json.Marshal(items) // It is plain content.
	d.claims[place] = string(edited)
	return f.writeValue(d, chart, values.Setting{Path: list, Value: items}, change)
}
