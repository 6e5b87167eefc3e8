package profile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/finding"
)

// settingsAnnotation, with a key of a ConfigMap after it, names the annotation in which a snapshot keeps an excerpt.
const settingsAnnotation = "settings.snapshot.willrun/"

// excerpt is what rules read of a configuration file. Content is nil for a file that does not parse.
type excerpt struct {
	Paths   []string `json:"paths"`
	Content any      `json:"content"`
}

// KeptOf returns what a snapshot must keep of the ConfigMaps that a cluster's add-ons use:
// the keys that are variables, and annotations with excerpts of the files. Each add-on's workload gets one with the flags that were sought.
func (s *Set) KeptOf(c *cluster.Cluster) (reads []redact.Read, annotations map[finding.Object]map[string]string) {
	j, annotations := s.Judge(NewView(c, nil)), map[finding.Object]map[string]string{}
	annotate := func(object finding.Object, key, text string) {
		if annotations[object] == nil {
			annotations[object] = map[string]string{}
		}
		annotations[object][key] = text
	}
	// Several profiles may read one file.
	keepFile := func(o *Operator, name string, texts answer) {
		for _, text := range texts.values {
			if key := settingsAnnotation + text.At[1].(string); !text.secret {
				annotate(text.holder, key, o.excerpt(name, text.Text(), annotations[text.holder][key]))
			}
		}
	}
	for _, o := range s.operators(func(e *entry) bool { return e.mayHave("\nfiles:") || len(j.running(e.mayBeImage, "")) > 0 }) {
		for _, name := range slices.Sorted(maps.Keys(o.Files)) {
			// A file of the cluster's own matters before the add-on is installed.
			if file := o.Files[name]; strings.Contains(file.ConfigMap, "/") && !strings.Contains(file.ConfigMap, "<") {
				keepFile(o, name, (&trial{Judge: j, operator: o, instance: &Instance{files: map[*File]answer{}}}).texts(file))
			}
		}
		for _, i := range j.instances(o, append(slices.Sorted(maps.Keys(o.Components)), mainComponent)...) {
			t := &trial{Judge: j, operator: o, about: &Circumstances{}, instance: i, object: i.workload}
			reads = append(reads, t.keptVariables()...)
			if sought := t.soughtFlags(); sought != "" {
				annotate(i.Object, i.flagsAnnotation(), sought)
			}
			for _, name := range slices.Sorted(maps.Keys(o.Files)) {
				keepFile(o, name, t.texts(o.Files[name]))
			}
		}
	}
	return reads, annotations
}

// flagsAnnotation tells a flag that is not given from one that an older snapshot hides.
func (i *Instance) flagsAnnotation() string { return "flags.snapshot.willrun/" + i.Profile.Name }

// inScript is that annotation's value where the flags stand in a shell's script.
const inScript = "(script)"

// isGiven follows a flag's name in that annotation if the container has the flag. A snapshot hides the name of one that has
// a single dash, unless its value is read.
const isGiven = "="

// soughtFlags is "" for a container whose flags a snapshot shows by name anyway.
func (t *trial) soughtFlags() string {
	words := t.words().values
	hasOneDash := func(word value) bool {
		return strings.HasPrefix(word.Text(), "-") && !strings.HasPrefix(word.Text(), "--")
	}
	var names []string
	for _, u := range t.operator.uses {
		if s := u.core(); s.word == "flag" && len(t.flag(s.name).values) > 0 {
			names = append(names, s.name+isGiven)
		} else if s.word == "flag" {
			names = append(names, s.name)
		}
	}
	if slices.Sort(names); names != nil && t.instance.hasScript {
		return inScript
	} else if !slices.ContainsFunc(words, hasOneDash) {
		return ""
	}
	return strings.Join(slices.Compact(names), " ")
}

func (t *trial) keptVariables() (reads []redact.Read) {
	keep := func(name, key string) {
		reads = append(reads, redact.Read{
			By: t.operator.Name, Kinds: []string{configMapKind.Kind}, Object: t.instance.Object.Namespace + "/" + name,
			Fields: redact.Entries("ConfigMap.data", []string{key}),
		})
	}
	for _, u := range t.operator.uses {
		for _, r := range u.reads() {
			if r.root.word != "env" || r.need < itsValue {
				continue
			}
			for _, v := range t.env(r.root.name).values {
				if v.holder.Kind == configMapKind.Kind {
					keep(v.holder.Name, v.At[1].(string))
				} else if n, isOwn := v.At[len(v.At)-1].(int); isOwn {
					if from := t.instance.container.Env[n].ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
						keep(from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key)
					}
				}
			}
		}
	}
	return joined(reads)
}

// excerpt adds what the profile reads of a file to an earlier excerpt, which may be "".
func (o *Operator) excerpt(file, text, earlier string) string {
	var kept excerpt
	_ = json.Unmarshal([]byte(earlier), &kept) // Without one it starts empty.
	whole := parseFile(o.Files[file].Format, text)
	for _, u := range o.uses {
		for _, r := range u.reads() {
			if r.root.word == "file" && r.root.name == file && len(r.keys) > 0 {
				kept.Paths = append(kept.Paths, strings.Join(r.keys, "."))
				kept.Content = cutOut(kept.Content, whole, o.Files[file].keys(r.keys), r.need, "")
			}
		}
	}
	slices.Sort(kept.Paths)
	kept.Paths = slices.Compact(kept.Paths)
	data, _ := json.Marshal(kept) // It has been read from JSON.
	return string(data)
}

// cutOut adds to what is kept the part of a value that some keys lead to. Name is the key that says what the value is.
func cutOut(kept, whole any, keys []string, need need, name string) any {
	switch whole := whole.(type) {
	case []any:
		items, _ := kept.([]any)
		items = append(items, make([]any, len(whole)-len(items))...)
		for n, item := range whole {
			if len(keys) == 0 || !isSelector(keys[0]) {
				items[n] = cutOut(items[n], item, keys, need, name)
			} else if picks(keys[0], whole, n) {
				items[n] = cutOut(items[n], item, keys[1:], need, name)
			}
		}
		return items
	case map[string]any:
		entries, _ := kept.(map[string]any)
		if entries == nil {
			entries = map[string]any{}
		}
		if credential.Encloses(name) && need >= itsValue {
			need = itsPresence
		}
		for key, inner := range whole {
			isRead := len(keys) > 0 && fits(keys[0], key)
			switch {
			case credential.In(key) && (isRead || len(keys) == 0), len(keys) == 0 && need != itsKeys:
				entries[redact.Marker] = redact.Marker
			case isRead:
				entries[key] = cutOut(entries[key], inner, keys[1:], need, key)
			case len(keys) == 0:
				entries[key] = cutOut(entries[key], inner, nil, itsPresence, key)
			}
		}
		return entries
	}
	text := Match{Value: whole}.Text()
	switch _, isSwitch := whole.(bool); {
	case whole == nil || isSwitch || text == "":
		return whole
	case len(keys) > 0:
		return kept
	case need >= itsValue && !credential.Is(name, text) && !credential.In(text) && !credential.HasHexKey(text):
		return whole
	case kept != nil:
		return kept
	}
	return redact.Marker
}
