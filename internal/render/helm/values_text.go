package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// FileLayer reads a whole values file, however it was saved.
func FileLayer(name string, saved []byte) (Layer, error) {
	text, err := manifest.Text(name, saved)
	if err != nil {
		return Layer{}, err
	} else if install.IsEncrypted(text) {
		return Layer{}, install.CannotCheck(finding.Encrypted, "values file "+name, install.EncryptedReason).About(name)
	}
	text, start := manifest.WithoutChatter(text), manifest.Source{File: name, Line: 1}
	meant, err := readValues(text, start)
	if err != nil {
		return Layer{}, err
	}
	layer := writtenLayer(name, meant, text, start).At(Location{Form: InFile, File: name})
	layer.Origin.misread = helmMisreads(saved, meant)
	return layer, nil
}

func helmMisreads(saved []byte, meant map[string]any) bool {
	helms, err := loader.LoadValues(bytes.NewReader(saved))
	return err != nil || !reflect.DeepEqual(helms, meant)
}

// TextLayer parses values that are a text in another object, as Helm does. Their first line is at start.
func TextLayer(name string, text []byte, start manifest.Source) (Layer, error) {
	// Helm has no limits, and its message has no file and may quote a value.
	_, fault := readValues(text, start)
	if limit.IsExceeded(fault) {
		return Layer{}, fault
	}
	document, err := loader.LoadValues(bytes.NewReader(text))
	if err != nil && fault != nil {
		return Layer{}, fault
	} else if err != nil {
		return Layer{}, fmt.Errorf("%s: Helm cannot read these values as YAML", start)
	}
	return writtenLayer(name, document, text, start), nil
}

func writtenLayer(name string, document map[string]any, text []byte, start manifest.Source) Layer {
	origin := Origin{Name: name, Locate: manifest.Written(text, start).Locate, anchors: values.Anchors(text), start: start}
	if start.Line > 0 {
		origin.repeats = values.Repeats(text)
	}
	return Layer{Document: document, Origin: origin}
}

// readValues merges the documents of a text, as Helm's LoadValues does. Of a repeated key the last counts.
func readValues(text []byte, start manifest.Source) (map[string]any, error) {
	merged := map[string]any{}
	merge := func(document manifest.Document) error {
		var own map[string]any
		if json.Unmarshal(document.JSON, &own) != nil {
			return fmt.Errorf("%s: values must be a mapping of keys to values", document.Source)
		}
		merged = loader.MergeMaps(merged, own)
		return nil
	}
	padded := append(bytes.Repeat([]byte("\n"), max(start.Line-1, 0)), text...)
	err := manifest.Reader{}.Documents(start.File, padded, merge)
	if repeated := (*manifest.RepeatedKeyError)(nil); errors.As(err, &repeated) {
		clear(merged)
		err = manifest.Reader{Generated: true}.Documents(start.File, padded, merge)
	}
	return merged, err
}

// reportWriting tells what Helm makes of the way in which the user's values are written.
func reportWriting(out *install.Output, job Job) {
	for _, layer := range job.Layers {
		origin := layer.Origin
		if origin.misread {
			out.AddNote("%s was read as it is meant, but Helm 4 would not read it so: save it as UTF-8 YAML, "+
				"with `---` between documents and without a tool's messages", origin.Name)
		}
		if origin.Secret || origin.ChartsOwn {
			continue
		}
		for _, repeat := range origin.repeats {
			offset := origin.start.Line - 1
			out.AddWarning(finding.ValueRepeated, job.Owner, manifest.Source{File: origin.start.File, Line: offset + repeat.Again},
				fmt.Sprintf("the key %s is repeated, so Helm drops what line %d gives it", repeat.Path, offset+repeat.First))
			out.LastFinding().Value = repeat.Path.String()
		}
	}
}
