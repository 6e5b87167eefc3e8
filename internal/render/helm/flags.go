package helm

import (
	"errors"
	"fmt"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// flagLayers reads the value flags in Helm's order of precedence, which is not their order on the command line.
func flagLayers(files *install.Files, options Options) ([]Layer, error) {
	flags := options.Values
	var layers []Layer
	for _, path := range flags.ValueFiles {
		text, err := readValuesFile(files, path)
		if err != nil {
			return nil, err
		}
		name := source.Redact(path)
		if path == "-" {
			name = manifest.StdinName
		}
		layer, err := FileLayer(name, text)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	readOnce := remember(func(path string) ([]byte, error) { return readValuesFile(files, path) })
	for _, flag := range []struct {
		syntax SetSyntax
		texts  []string
	}{
		{SetJSON, flags.JSONValues}, {SetTyped, flags.Values}, {SetString, flags.StringValues},
		{SetFile, flags.FileValues}, {SetLiteral, flags.LiteralValues},
	} {
		for _, text := range flag.texts {
			origin := Origin{Name: string(flag.syntax) + " " + text, Location: Location{Form: InFlag}}
			layers = append(layers, Layer{Origin: origin, Assignment: text, Syntax: flag.syntax, ReadFile: readOnce})
		}
	}
	// A flag that does not parse is a mistake in the command, not a finding.
	_, err := MergeLayers(layers)
	return layers, err
}

func readValuesFile(files *install.Files, path string) ([]byte, error) {
	if path == "-" {
		return files.ReadStdin()
	}
	if !strings.Contains(path, "://") {
		return files.Read(path)
	}
	text, err := files.Fetcher.File(files.Ctx, path, source.Access{})
	if errors.Is(err, source.ErrOffline) {
		return nil, install.CannotCheck(finding.SourceUnavailable, "values file "+source.Redact(path), "%v", err).About(source.Redact(path))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Redact(path), err)
	}
	return text, nil
}

// remember reads each path once, since layers are merged many times and a pipe can be read only once.
func remember(read func(string) ([]byte, error)) func(string) ([]byte, error) {
	contents := map[string][]byte{}
	return func(path string) ([]byte, error) {
		if content, found := contents[path]; found {
			return content, nil
		}
		content, err := read(path)
		if err == nil {
			contents[path] = content
		}
		return content, err
	}
}
