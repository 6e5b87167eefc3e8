package fix

import (
	"fmt"
	"strings"

	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/values"
	"github.com/willrun/willrun/internal/yamledit"
)

// lastDocument is the one that has a helmfile's releases.
func (d *draft) lastDocument(file string) document {
	doc := document{file: file}
	// An edit reports what does not parse.
	if contents, _ := yamledit.Contents(d.files.Text(file)); len(contents) > 0 {
		doc.index, doc.content = len(contents)-1, contents[len(contents)-1]
	}
	return doc
}

// addItem gives a helmfile's release a value that none of its layers can take, as the last entry of its values.
func (d *draft) addItem(chart *helm.ChartValues, setting values.Setting, change *Change) error {
	place := chart.Inline()
	if len(place.Field) == 0 {
		return fmt.Errorf("a template in %s makes release %s, so set %s there yourself", place.File, chart.Release().Name, setting.Path)
	}
	doc := d.lastDocument(place.File)
	if at(doc.content, place.Field...) != nil {
		return d.setIn(helm.LayerInfo{Location: place}, setting, change)
	}
	change.record(ToSource, doc.file)
	list := yamledit.Path(place.Field[:len(place.Field)-1])
	return d.edit(doc, yamledit.Append(list, values.Apply(map[string]any{}, []values.Setting{setting})))
}

// editSetItem changes an entry of a helmfile's set that can hold the value, and removes one that cannot.
func (d *draft) editSetItem(layer helm.LayerInfo, setting values.Setting, change *Change) (done bool, err error) {
	doc := d.lastDocument(layer.File)
	list := yamledit.Path(layer.Field[:len(layer.Field)-1])
	items, _ := at(doc.content, list...).([]any)
	// An earlier edit may have moved the entry, so it is found by its name.
	for i := len(items) - 1; i >= 0; i-- {
		name, _ := at(items[i], "name").(string)
		rest, isUnder := strings.CutPrefix(name, setting.Path.String())
		if !isUnder || rest != "" && !strings.ContainsAny(rest[:1], ".[") {
			continue
		}
		change.record(ToSource, doc.file)
		if text, _ := setting.Value.(string); rest == "" && at(items[i], "value") != nil && plainParameter.MatchString(text) {
			return true, d.edit(doc, yamledit.Set(list.To(i, "value"), text))
		}
		item := list.To(i)
		if len(items) == 1 {
			item = list
		}
		if err := d.edit(doc, yamledit.Delete(item)); err != nil {
			return false, err
		}
		return d.editSetItem(layer, values.Setting{Path: setting.Path, Value: values.Unset}, change)
	}
	return false, nil
}
