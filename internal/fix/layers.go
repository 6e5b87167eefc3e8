package fix

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/values"
	"github.com/willrun/willrun/internal/yamledit"
)

func (f *fixer) valuesFile() string { return filepath.Join(f.Out, "values.yaml") }

// writeValues makes the settings win, in the layer that decides each today.
func (f *fixer) writeValues(d *draft, chart *helm.ChartValues, settings []values.Setting, change *Change) error {
	for _, setting := range settings {
		fresh, err := d.claim(fmt.Sprint(chart.Owner(), chart.Release(), setting.Path), setting.Value)
		if err != nil {
			return err
		}
		change.Values = appendNew(change.Values, setting.Path.String())
		if !fresh {
			continue
		}
		if list, isInList := setting.Path.List(); isInList && d.canWriteItems(chart, []values.Setting{setting}) {
			err = f.writeItem(d, chart, list, setting, change)
		} else {
			err = f.writeValue(d, chart, setting, change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// depthIn is how many steps of a path a layer has.
func depthIn(layer helm.LayerInfo, path values.Path) (depth int) {
	for ; depth < len(path); depth++ {
		if _, found := path[:depth+1].In(layer.Values); !found {
			break
		}
	}
	return depth
}

func (f *fixer) writeValue(d *draft, chart *helm.ChartValues, setting values.Setting, change *Change) error {
	removes := setting.Value == values.Unset
	var best *helm.LayerInfo
	layers := chart.Layers()
	for i := len(layers) - 1; i >= 0; i-- {
		layer := layers[i]
		sets := depthIn(layer, setting.Path) == len(setting.Path)
		var err error
		switch editable := d.canEdit(layer); {
		case sets && layer.Secret:
			return fmt.Errorf("the value %s comes from a Secret, %s, which willrun does not edit", setting.Path, layer.Name)
		case sets && layer.Form == helm.InFlag:
			d.dropFlag(layer.Name, setting.Path)
		case sets && layer.Form == helm.InSetItem:
			var done bool
			if done, err = d.editSetItem(layer, setting, change); done && err == nil {
				return nil
			}
		case sets && layer.Form == helm.InParameter:
			var done bool
			if done, err = d.editParameter(layer, setting, change); done && err == nil {
				return nil
			}
		case sets && editable && removes:
			unset := func(written any) yamledit.Edit { return yamledit.Delete(outermostOnly(written, setting.Path)) }
			err = d.editLayer(layer.Location, change, unset)
		case sets && editable:
			return d.setIn(layer, setting, change)
		case sets && removes:
			return fmt.Errorf("the value %s is in %s, which cannot be edited", setting.Path, layer.Name)
		case editable && (best == nil || depthIn(layer, setting.Path) > depthIn(*best, setting.Path)):
			best = &layers[i]
		case sets:
			// Only a layer above this one can win.
			i = 0
		}
		if err != nil {
			return err
		}
	}
	switch {
	case removes:
		return nil
	case best != nil:
		return d.setIn(*best, setting, change)
	case chart.Inline().Form == helm.InItem:
		return d.addItem(chart, setting, change)
	case chart.Inline().Holder != nil:
		return d.setIn(helm.LayerInfo{Location: chart.Inline()}, setting, change)
	}
	flags := &d.options.Helm.Values
	if len(layers) > 0 && layers[0].Reused && d.reused == nil {
		d.reused, flags.ValueFiles = yamledit.Marshal(layers[0].Values), []string{releaseValues}
	}
	flags.ValueFiles = appendNew(flags.ValueFiles, f.valuesFile())
	return d.setIn(helm.LayerInfo{Location: helm.Location{Form: helm.InFile, File: f.valuesFile()}}, setting, change)
}

func (d *draft) canEdit(layer helm.LayerInfo) bool {
	switch {
	case layer.Secret:
		return false
	case layer.Form == helm.InFile || layer.Form == helm.InItem:
		return d.files.Has(layer.File)
	case layer.Form == helm.InField || layer.Form == helm.InText:
		return d.files.Has(layer.Holder.Source.File)
	}
	return false
}

// outermostOnly cuts a path back to the first key that holds nothing else, since an empty map left behind is true to a template.
func outermostOnly(written any, path values.Path) yamledit.Path {
	for len(path) > 1 {
		if parent, _ := at(written, path[:len(path)-1]...).(map[string]any); len(parent) != 1 {
			break
		}
		path = path[:len(path)-1]
	}
	return yamledit.Path(path)
}

func (d *draft) setIn(layer helm.LayerInfo, setting values.Setting, change *Change) error {
	return d.editLayer(layer.Location, change, func(written any) yamledit.Edit {
		// A list's items stay as they are written, which may be with variables that an installer fills in.
		old, _ := at(yamledit.Plain(layer.Values), setting.Path...).([]any)
		items, _ := at(written, setting.Path...).([]any)
		list, _ := yamledit.Plain(setting.Value).([]any)
		if len(old) > 0 && len(items) == len(old) && len(list) > len(old) && reflect.DeepEqual(list[:len(old)], old) {
			return yamledit.Set(yamledit.Path(setting.Path), slices.Concat(items, list[len(old):]))
		}
		return yamledit.Set(yamledit.Path(setting.Path), setting.Value)
	})
}

// editLayer makes the edit that comes of a layer's values as they are written.
func (d *draft) editLayer(location helm.Location, change *Change, edit func(written any) yamledit.Edit) (err error) {
	doc, prefix, text := document{file: location.File}, yamledit.Path(location.Field), d.files.Text(location.File)
	if location.Holder != nil {
		if doc, err = d.documentOf(location.Holder); err != nil {
			return err
		}
		if doc.generator != "" {
			change.addCost(fmt.Sprintf("It holds for every %s that the %s generates.", location.Holder.GVK.Kind, doc.generator))
		}
		inline, _ := at(doc.content, prefix...).(string)
		text = []byte(inline)
	}
	if location.Form == helm.InItem {
		doc = d.lastDocument(location.File)
	}
	written := at(doc.content, prefix...)
	if location.Form != helm.InField && location.Form != helm.InItem {
		contents, _ := yamledit.Contents(text) // The edit reports what does not parse.
		if len(contents) > 0 {
			written = contents[len(contents)-1]
		}
		if location.Form == helm.InText {
			prefix = prefix.To(yamledit.Inside)
		} else {
			doc.index = max(len(contents)-1, 0)
		}
	}
	change.record(ToSource, doc.file)
	return d.edit(doc, edit(written).Under(prefix))
}

// editParameter changes an Argo CD parameter that can hold the value, and removes one that cannot.
func (d *draft) editParameter(layer helm.LayerInfo, setting values.Setting, change *Change) (done bool, err error) {
	doc, err := d.documentOf(layer.Holder)
	if err != nil {
		return false, err
	}
	list, name := yamledit.Path(layer.Field[:len(layer.Field)-1]), at(contentOf(layer.Holder), yamledit.Path(layer.Field).To("name")...)
	parameters, _ := at(doc.content, list...).([]any)
	named := func(parameter any) bool { return at(parameter, "name") == name }
	index := slices.IndexFunc(parameters, named)
	if index < 0 {
		return false, nil
	}
	change.record(ToSource, doc.file)
	text, isText := setting.Value.(string)
	switch {
	case isText && name == setting.Path.String() && plainParameter.MatchString(text) && !slices.ContainsFunc(parameters[index+1:], named):
		return true, d.edit(doc, yamledit.Set(list.To(index, "value"), text))
	case len(parameters) == 1:
		return false, d.edit(doc, yamledit.Delete(list))
	}
	if err := d.edit(doc, yamledit.Delete(list.To(index))); err != nil {
		return false, err
	}
	// A repeat of it would now count.
	return d.editParameter(layer, values.Setting{Path: setting.Path, Value: values.Unset}, change)
}

// plainParameter is a text that --set leaves a string.
var plainParameter = regexp.MustCompile(`^\d+[A-Za-z]+$|^[A-Za-z]+[-./][\w./-]*$`)

// dropFlag takes what a flag sets at or under a path off the command line.
func (d *draft) dropFlag(flag string, path values.Path) {
	flags := &d.options.Helm.Values
	texts := map[string]*[]string{
		"--set": &flags.Values, "--set-string": &flags.StringValues, "--set-json": &flags.JSONValues,
		"--set-file": &flags.FileValues, "--set-literal": &flags.LiteralValues,
	}[flag]
	var kept []string
	for _, text := range *texts {
		parts := []string{text}
		if flag != "--set-literal" {
			parts = assignments(text)
		}
		parts = slices.DeleteFunc(parts, func(assignment string) bool {
			rest, under := strings.CutPrefix(assignment, path.String())
			if under = under && rest != "" && strings.Contains("=.[", rest[:1]); under {
				key, _, _ := strings.Cut(assignment, "=")
				d.dropped = appendNew(d.dropped, flag+" "+key)
			}
			return under
		})
		if len(parts) > 0 {
			kept = append(kept, strings.Join(parts, ","))
		}
	}
	*texts = kept
}

// assignments splits a flag's text at the commas that are not escaped, and not in a list or in JSON.
func assignments(text string) (parts []string) {
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',':
			if depth == 0 {
				parts, start = append(parts, text[start:i]), i+1
			}
		}
	}
	return append(parts, text[start:])
}

func (d *draft) documentOfLayer(layer helm.LayerInfo) (document, error) {
	if layer.Holder == nil {
		return document{}, fmt.Errorf("%s is in no object", layer.Name)
	}
	return d.documentOf(layer.Holder)
}

// holdsAsGiven reports whether a value of the layer's reaches the chart as it is written in the document.
func (doc document) holdsAsGiven(layer helm.LayerInfo, path values.Path) bool {
	written := at(doc.content, layer.Field...)
	switch text, _ := written.(string); layer.Form {
	case helm.InParameter:
		value := at(contentOf(layer.Holder), yamledit.Path(layer.Field).To("value")...)
		parameters, _ := at(doc.content, layer.Field[:len(layer.Field)-1]...).([]any)
		givesValue := func(parameter any) bool { return at(parameter, "value") == value }
		return !strings.Contains(fmt.Sprint(value), "$") && slices.ContainsFunc(parameters, givesValue)
	case helm.InText:
		_, written, _ = yamledit.Document([]byte(text), 1)
	}
	return reflect.DeepEqual(at(written, path...), at(yamledit.Plain(layer.Values), path...))
}

// rename gives a value another name in its place, and reports whether it could.
func (d *draft) rename(layer helm.LayerInfo, from, to values.Path, change *Change) bool {
	if layer.Form == helm.InParameter {
		doc, err := d.documentOf(layer.Holder)
		name, _ := at(doc.content, yamledit.Path(layer.Field).To("name")...).(string)
		rest, starts := strings.CutPrefix(name, from.String())
		change.record(ToSource, doc.file)
		return err == nil && starts && d.edit(doc, yamledit.Set(yamledit.Path(layer.Field).To("name"), to.String()+rest)) == nil
	}
	key, isKey := to[len(to)-1].(string)
	return isKey && len(from) == len(to) && from.HasPrefix(to[:len(to)-1]) && d.canEdit(layer) &&
		d.editLayer(layer.Location, change, func(any) yamledit.Edit { return yamledit.Rename(yamledit.Path(from), key) }) == nil
}
