package helm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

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
	helms, err := loader.LoadValues(bytes.NewReader(saved))
	layer.Origin.misread[4] = misreading(helms, err, meant)
	// Helm 3 reads one document. A plain file is the same to both, and is not parsed again.
	if err != nil || layer.Origin.misread[4] != "" || bytes.Contains(saved, []byte("---")) {
		var helms map[string]any
		err := yaml.Unmarshal(saved, &helms)
		layer.Origin.misread[3] = misreading(helms, err, meant)
	}
	return layer, nil
}

// misreading says what Helm does with a file, or is "" if it gets each value that is meant. A tool's messages may add keys.
func misreading(helms map[string]any, refusal error, meant map[string]any) string {
	if refusal != nil {
		return "refuses it as it is saved"
	}
	for key, value := range meant {
		if read, found := helms[key]; !found || !reflect.DeepEqual(read, value) {
			return "reads other values from it than it seems to hold"
		}
	}
	return ""
}

// reportMisreading goes by Helm 4, unless the user has said otherwise.
func reportMisreading(out *install.Output, job Job, origin Origin) {
	version, at := cmp.Or(job.HelmVersion, 4), manifest.Source{File: origin.Name}
	if how := origin.misread[version]; how != "" {
		message := fmt.Sprintf("values file %s: Helm %d %s", origin.Name, version, how)
		if version == 4 && origin.misread[3] == "" && job.Owner == (finding.Object{}) {
			message += "; Helm 3 reads it, which you can choose with --helm-version 3"
		}
		out.AddError(finding.ValuesMisread, job.Owner, at, message)
	}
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
		reportMisreading(out, job, origin)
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
