package profile

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
)

// texts returns the entries of ConfigMaps and Secrets that are a file. One that may be in the image is not known.
func (t *trial) texts(f *File) (a answer) {
	if known, isKnown := t.instance.files[f]; isKnown && f.Key == "" {
		return known
	}
	defer func() { t.instance.files[f] = a }()
	if f.Key != "" {
		holder := finding.Object{Kind: configMapKind.Kind}
		if f.Secret != "" {
			holder.Kind = secretKind.Kind
		}
		names := t.fill(f.holder)
		home := t.instance.Object.Namespace
		if a.open = names.open; slices.ContainsFunc(f.holder, piece.isField) {
			home = t.namespace()
		}
		for _, name := range names.values {
			if holder.Namespace, holder.Name = splitName(home, name.Text()); name.unknown() != nil || name.secret {
				return answer{open: cmp.Or(name.unknown(), inSecret)}
			}
			a.add(t.entries(holder, new(f.Secret == "")))
		}
		a.values = slices.DeleteFunc(a.values, func(v value) bool { return !fits(f.Key, v.At[1].(string)) })
		return a
	}
	var paths answer
	for _, flag := range f.Flag {
		paths.add(t.flag(flag))
	}
	if len(paths.values) == 0 && f.Env != "" {
		paths.add(t.env(f.Env))
	}
	if len(paths.values) == 0 {
		for _, usual := range f.Path {
			a.add(t.mounted(usual))
		}
		if a.open = cmp.Or(a.open, paths.open); len(a.values) == 0 && f.Path != nil {
			a.open = cmp.Or(a.open, notApplicable)
		}
		return a
	}
	for _, given := range paths.values {
		for name := range strings.SplitSeq(given.Text(), ",") {
			if name = strings.TrimPrefix(name, "file:"); !path.IsAbs(name) {
				name = path.Join("/", t.instance.container.WorkingDir, name)
			}
			found := t.mounted(path.Clean(name))
			if a.add(found); len(found.values) == 0 {
				a.open = cmp.Or(a.open, given.unknown(), notApplicable)
			}
		}
	}
	return a
}

func (p piece) isField() bool {
	return slices.ContainsFunc(p.choice.subjects, func(s *subject) bool { return s.word == "field" })
}

// mounted returns the files of the container that match a pattern, or lie in the folder that it names.
func (t *trial) mounted(pattern string) (a answer) {
	fixed, _, _ := strings.Cut(pattern, "*")
	mounts := slices.SortedStableFunc(slices.Values(t.instance.container.VolumeMounts), func(a, b corev1.VolumeMount) int {
		return len(path.Clean(a.MountPath)) - len(path.Clean(b.MountPath))
	})
	files := map[string]value{}
	for _, mount := range mounts {
		at := slices.IndexFunc(t.instance.pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
		if at < 0 || !under(fixed, path.Clean(mount.MountPath)) && !strings.HasPrefix(mount.MountPath, fixed) {
			continue
		}
		maps.DeleteFunc(files, func(name string, _ value) bool { return under(name, path.Clean(mount.MountPath)) })
		inVolume, open := t.volumeFiles(t.instance.pod.Volumes[at])
		a.open = cmp.Or(a.open, open)
		for name, v := range inVolume {
			if mount.SubPath == "" || under(name, mount.SubPath) {
				files[path.Join(mount.MountPath, strings.TrimPrefix(name, mount.SubPath))] = v
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if matchesAny([]string{pattern, pattern + "/*"}, name) {
			if a.values = append(a.values, files[name]); name == pattern {
				a.open = nil
			}
		}
	}
	return a
}

func (t *trial) volumeFiles(volume corev1.Volume) (files map[string]value, open *cause) {
	files = map[string]value{}
	add := func(kind, name string, items []corev1.KeyToPath, optional *bool) {
		entries := t.entries(finding.Object{Kind: kind, Namespace: t.instance.Object.Namespace, Name: name}, optional)
		open = cmp.Or(open, entries.open)
		for _, v := range entries.values {
			if len(items) == 0 {
				files[v.At[1].(string)] = v
			}
			for _, item := range items {
				if item.Key == v.At[1] {
					files[item.Path] = v
				}
			}
		}
	}
	if from := volume.ConfigMap; from != nil {
		add(configMapKind.Kind, from.Name, from.Items, from.Optional)
	} else if from := volume.Secret; from != nil {
		add(secretKind.Kind, from.SecretName, from.Items, from.Optional)
	} else if volume.Projected != nil {
		for _, source := range volume.Projected.Sources {
			if from := source.ConfigMap; from != nil {
				add(configMapKind.Kind, from.Name, from.Items, from.Optional)
			} else if from := source.Secret; from != nil {
				add(secretKind.Kind, from.Name, from.Items, from.Optional)
			}
		}
	}
	return files, open
}

// file returns the values at a path in a configuration file, or without one, its text.
func (t *trial) file(f *File, keys []string) answer {
	texts := t.texts(f)
	a := answer{open: texts.open}
	for _, text := range texts.values {
		key := text.At[1].(string)
		if len(keys) == 0 {
			if text.label = key; redact.Is(text.Text()) && !text.secret {
				a.open = cmp.Or(a.open, wholeFile)
				continue
			}
			text.secret = true // A whole file is not for a message.
			a.values = append(a.values, text)
			continue
		}
		document, why := t.parsed(f, text, keys)
		if a.open = cmp.Or(a.open, why); why == nil {
			whole := value{Match: Match{Value: document}, holder: text.holder, file: key, secret: text.secret, expands: true}
			a.add(answer{values: []value{whole}}.below(f.keys(keys)))
		}
	}
	return a
}

// keys gives a path as the format has it. Where keys have dots and no structure, the path is one key.
func (f *File) keys(keys []string) []string {
	if f.Format == "ini" || f.Format == "properties" {
		return []string{strings.ToLower(strings.Join(keys, "."))}
	}
	return keys
}

// parsed returns a file's content, or as much as a snapshot has kept of it.
func (t *trial) parsed(f *File, text value, keys []string) (any, *cause) {
	if !redact.Is(text.Text()) {
		key := [2]string{f.Format, text.Text()}
		if _, isParsed := t.documents[key]; !isParsed {
			t.documents[key] = parseFile(f.Format, text.Text())
		}
		if t.documents[key] == nil {
			return nil, notApplicable // It may be a template that something fills in first.
		}
		return t.documents[key], nil
	} else if text.secret {
		return nil, inSecret
	}
	var kept excerpt
	configMap := t.view.get(configMapKind, text.holder.Namespace, text.holder.Name)
	err := json.Unmarshal([]byte(configMap.GetAnnotations()[settingsAnnotation+text.At[1].(string)]), &kept)
	if err != nil || !slices.Contains(kept.Paths, strings.Join(keys, ".")) {
		return nil, notKept
	} else if kept.Content == nil {
		return nil, notApplicable
	}
	return kept.Content, nil
}

// parseFile returns nil for a text that is not of its format.
func parseFile(format, text string) (content any) {
	var err error
	switch format {
	case "text":
		return nil
	case "ini", "properties":
		return parseLines(text, format == "ini")
	case "toml":
		if err = toml.Unmarshal([]byte(text), &content); err == nil {
			content, err = asJSON(content)
		}
	default:
		if content, err = fromYAML(text); content == nil {
			content = map[string]any{}
		}
	}
	if _, isText := content.(string); err != nil || isText {
		return nil
	}
	return content
}

var (
	sectionLine = regexp.MustCompile(`^\[([^\]]*)\]`)
	settingLine = regexp.MustCompile(`^([^\s=:#;!][^\s=:]*)\s*[=:]?\s*(.*)$`)
)

// parseLines reads lines of key=value, key: value or key value. The keys are in lower case, after their section and a dot.
func parseLines(text string, hasSections bool) map[string]any {
	entries, section := map[string]any{}, ""
	add := func(key string, value any) {
		key = strings.ToLower(key)
		earlier, _ := entries[key].([]any)
		entries[key] = append(earlier, value)
	}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSpace(line)
		if header := sectionLine.FindStringSubmatch(line); header != nil && hasSections {
			section = strings.TrimSpace(header[1]) + "."
			add(strings.TrimSuffix(section, "."), map[string]any{})
		} else if setting := settingLine.FindStringSubmatch(line); setting != nil {
			value, _, _ := strings.Cut(setting[2], " #")
			add(section+setting[1], strings.Trim(strings.TrimSpace(value), `"'`))
		}
	}
	for key, values := range entries {
		if values := values.([]any); len(values) == 1 {
			entries[key] = values[0]
		}
	}
	return entries
}
