package helmfile

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/render/values"
)

var (
	// storedSecret is an address that helmfile would look up, as it is written or as the copy has it.
	storedSecret = regexp.MustCompile(`(` + storeRef.String() + `|` + secretScheme + `)[^\s+"']*\+?`)
	encrypted    = regexp.MustCompile(`ENC\[AES256_GCM,[^\]]*\]`)
	escaper      = strings.NewReplacer("{", `\{`, "}", `\}`, ",", `\,`)
)

func withStandIns(text string) string { return storedSecret.ReplaceAllString(text, install.StandIn) }

func holdsStandIn(value any) bool { return strings.Contains(install.JSONOf(value), install.StandIn) }

func isRemote(path string) bool { return strings.Contains(path, "://") || strings.Contains(path, "::") }

// needsHelmfile is true of an entry of values that willrun cannot read by itself.
func needsHelmfile(entry any) bool {
	path, _ := entry.(string)
	return strings.HasSuffix(path, ".gotmpl") || isRemote(path)
}

// layers follows helmfile's order: values, secrets, and then the assignments in Helm's order of flags.
func (j *releaseJob) layers(env install.Env) (layers []helm.Layer, err error) {
	for _, list := range []string{"values", "secrets"} {
		entries := map[string][]any{"values": j.release.Values, "secrets": j.release.Secrets}[list]
		present := 0
		for i, entry := range entries {
			path, found, err := j.find(entry, install.Indexed(list, i))
			if err != nil {
				return nil, err
			} else if !found {
				continue
			}
			var layer helm.Layer
			switch {
			case list == "secrets":
				layer, err = j.secretLayer(env, path, entry)
			case needsHelmfile(entry):
				layer, err = j.embeddedLayer(path, present)
			case path != "":
				layer, err = fileLayer(env.Files, path)
			default:
				layer = j.inlineLayer(entry)
			}
			if err != nil {
				return nil, err
			}
			present++
			replaceSecrets(env.Out, layer.Document, nil)
			layers = append(layers, layer)
		}
	}
	return append(layers, j.assignments(env.Files)...), nil
}

// find returns the file that an entry names, or "" for a mapping. A file may be missing if missingFileHandler says so.
func (j *releaseJob) find(entry any, field string) (path string, found bool, err error) {
	name, isPath := entry.(string)
	if !isPath || isRemote(name) {
		return source.Redact(name), true, nil
	}
	r := j.release
	path = r.state.path(r.ValuesPathPrefix + name)
	matches, _ := filepath.Glob(path)
	switch {
	case install.IsFile(path):
		return path, true, nil
	case len(matches) == 1:
		return matches[0], true, nil
	case len(matches) > 1:
		return "", false, install.Refuse(finding.InstallerSpecInvalid, r.locate(field), "%s matches more than one file", name)
	case cmp.Or(r.MissingFileHandler, r.state.MissingFileHandler, "Error") == "Error":
		return "", false, install.Refuse(finding.SourcePathMissing, r.locate(field), "release %s: there is no file %s", r.Name, path)
	}
	return "", false, nil
}

func fileLayer(files *install.Files, path string) (helm.Layer, error) {
	text, err := files.Read(path)
	if err != nil {
		return helm.Layer{}, err
	}
	return helm.FileLayer(path, text)
}

func (j *releaseJob) embeddedLayer(path string, index int) (helm.Layer, error) {
	if index >= len(j.release.embedded) {
		return helm.Layer{}, install.CannotCheck(finding.NotRendered, "values file "+path, "helmfile does not print its values").About(path)
	}
	document, _ := j.release.embedded[index].(map[string]any)
	return helm.FieldLayer(path, "", helm.FixedSource(manifest.Source{File: path}), document), nil
}

func (j *releaseJob) inlineLayer(entry any) helm.Layer {
	r := j.release
	document, _ := entry.(map[string]any)
	name := "the values of release " + r.Name + " in " + r.state.written.file
	index := r.indexOfValues(entry)
	if index < 0 {
		return helm.FieldLayer(name, "", helm.FixedSource(r.locate("values")), document)
	}
	return helm.FieldLayer(name, install.Indexed("values", index), r.locate, document).At(r.locationOf("values", index))
}

// secretLayer has the keys of a file that SOPS has encrypted, with the stand-in for each value.
func (j *releaseJob) secretLayer(env install.Env, path string, entry any) (helm.Layer, error) {
	if isRemote(path) {
		return helm.Layer{}, install.CannotCheck(finding.Encrypted, "values file "+path, install.EncryptedReason).About(path)
	}
	text := []byte(install.JSONOf(entry))
	if path != "" {
		var err error
		if text, err = env.Files.Read(path); err != nil {
			return helm.Layer{}, err
		}
	}
	path = cmp.Or(path, j.release.state.written.file)
	layer, err := helm.FileLayer(path, encrypted.ReplaceAll(text, []byte(install.StandIn)))
	if layer.Origin.Location = (helm.Location{}); !install.IsEncrypted(text) {
		layer.Origin.Secret = true
		env.Scrubber.Lend(layer.Document)
		return layer, err
	}
	delete(layer.Document, "sops")
	env.Out.AddGap(finding.Gap{
		Code: finding.Encrypted, Subject: sourceNamed(path), What: "the values of " + path, Why: install.EncryptedReason,
		// A switch may add or remove whole objects.
		Blocking: bytes.Contains(text, []byte(",type:bool]")),
	})
	return layer, err
}

// replaceSecrets puts the stand-in where a store's address is, and notes each value that has it.
func replaceSecrets(out *install.Output, value any, at values.Path) any {
	switch typed := value.(type) {
	case map[string]any:
		for key, child := range typed {
			typed[key] = replaceSecrets(out, child, append(slices.Clip(at), key))
		}
	case []any:
		for i, child := range typed {
			typed[i] = replaceSecrets(out, child, append(slices.Clip(at), i))
		}
	case string:
		if typed = withStandIns(typed); strings.Contains(typed, install.StandIn) {
			out.AddUnknownValue(install.NoOwner, at.String())
		}
		return typed
	}
	return value
}

// assignments follows helmfile's setFlags. Helm applies --set, then --set-string, then --set-file.
func (j *releaseJob) assignments(files *install.Files) (layers []helm.Layer) {
	r := j.release
	add := func(list string, syntax helm.SetSyntax, name, value string) {
		item := slices.IndexFunc(r.writtenItems(list), func(item any) bool {
			entry, _ := item.(map[string]any)
			return entry["name"] == name
		})
		at := r.locate(install.Indexed(list, max(item, 0)))
		origin := helm.Origin{Name: list + " " + name + " of release " + r.Name, Locate: helm.FixedSource(at)}
		if item >= 0 {
			origin.Location = r.locationOf(list, item)
			origin.Location.Form = helm.InSetItem
		}
		text := escaper.Replace(name) + "=" + value
		layers = append(layers, helm.Layer{Origin: origin, Assignment: text, Syntax: syntax, ReadFile: files.Read})
	}
	addAll := func(list string, syntax helm.SetSyntax, entries []assignment) {
		for _, entry := range entries {
			if entry.Value != "" {
				add(list, syntax, entry.Name, escaper.Replace(withStandIns(entry.Value)))
			} else if entry.File == "" && len(entry.Values) > 0 {
				var items []string
				for _, item := range entry.Values {
					items = append(items, escaper.Replace(withStandIns(item)))
				}
				add(list, syntax, entry.Name, "{"+strings.Join(items, ",")+"}")
			}
		}
	}
	addAll("set", helm.SetTyped, r.Set)
	for _, entry := range r.Env {
		add("env", helm.SetTyped, entry.Name, escaper.Replace(cmp.Or(os.Getenv(entry.Value), install.StandIn)))
	}
	addAll("setString", helm.SetString, r.SetString)
	for _, entry := range r.Set {
		if entry.Value == "" && entry.File != "" {
			add("set", helm.SetFile, entry.Name, filepath.ToSlash(r.state.path(entry.File)))
		}
	}
	return layers
}
