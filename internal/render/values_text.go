package render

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
	"github.com/willrun/willrun/internal/render/values"
)

// fileLayer reads a whole values file, however it was saved.
func fileLayer(name string, saved []byte) (valueLayer, error) {
	text, err := manifest.Text(name, saved)
	if err != nil {
		return valueLayer{}, err
	} else if isEncrypted(text) {
		return valueLayer{}, cannotCheck("values file "+name, encryptedReason)
	}
	text, start := manifest.WithoutChatter(text), manifest.Source{File: name, Line: 1}
	meant, err := readValues(text, start)
	if err != nil {
		return valueLayer{}, err
	}
	layer := writtenLayer(name, meant, text, start).at(Home{Form: InFile, File: name})
	layer.origin.misread = helmMisreads(saved, meant)
	return layer, nil
}

func helmMisreads(saved []byte, meant map[string]any) bool {
	helms, err := loader.LoadValues(bytes.NewReader(saved))
	return err != nil || !reflect.DeepEqual(helms, meant)
}

// textLayer parses values that are a text in another object, as Helm does. Their first line is at start.
func textLayer(name string, text []byte, start manifest.Source) (valueLayer, error) {
	// Helm has no limits, and its message has no file and may quote a value.
	_, fault := readValues(text, start)
	if limit.IsExceeded(fault) {
		return valueLayer{}, fault
	}
	document, err := loader.LoadValues(bytes.NewReader(text))
	if err != nil && fault != nil {
		return valueLayer{}, fault
	} else if err != nil {
		return valueLayer{}, fmt.Errorf("%s: Helm cannot read these values as YAML", start)
	}
	return writtenLayer(name, document, text, start), nil
}

func writtenLayer(name string, document map[string]any, text []byte, start manifest.Source) valueLayer {
	origin := valueOrigin{name: name, locate: manifest.Written(text, start).Locate, anchors: values.Anchors(text), start: start}
	if start.Line > 0 {
		origin.repeats = values.Repeats(text)
	}
	return valueLayer{document: document, origin: origin}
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
func (r *renderer) reportWriting(job chartJob) {
	for _, layer := range job.layers {
		origin := layer.origin
		if origin.misread {
			r.addNote("%s was read as it is meant, but Helm 4 would not read it so: save it as UTF-8 YAML, "+
				"with `---` between documents and without a tool's messages", origin.name)
		}
		if origin.secret || origin.chartsOwn {
			continue
		}
		for _, repeat := range origin.repeats {
			offset := origin.start.Line - 1
			r.addWarning(finding.ValueRepeated, job.owner, manifest.Source{File: origin.start.File, Line: offset + repeat.Again},
				fmt.Sprintf("the key %s is repeated, so Helm drops what line %d gives it", repeat.Path, offset+repeat.First))
			r.plan.Findings[len(r.plan.Findings)-1].Value = repeat.Path.String()
		}
	}
}
