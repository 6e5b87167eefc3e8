package profile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// traced is a use, traced to the subject that holds its value.
type traced struct {
	root *subject
	keys []string
	need need
}

// reads returns what a use looks at, with the fields by which it picks the items of lists.
func (u use) reads() (reads []traced) {
	s, r := u.subject, traced{need: u.need}
	for ; s.inner != nil; s = s.inner {
		switch r.keys = slices.Concat(s.keys, r.keys); s.word {
		case "count":
			r.need = itsPresence
		case "keys":
			r.need = itsKeys
		case "length", "sum":
			r.need = itsValue
		}
	}
	if r.keys = slices.Concat(s.keys, r.keys); s.related != nil {
		s = s.related.objects
	}
	r.root = s
	for n, key := range r.keys {
		if field, _, picks := strings.Cut(key, "="); picks {
			reads = append(reads, traced{s, slices.Concat(r.keys[:n], Path(field).Keys()), itsValue})
		}
	}
	return append(reads, r)
}

// imagePattern matches the images of all the add-on's workloads.
func (o *Operator) imagePattern() string {
	patterns := []string{o.Detect.Image}
	for _, name := range slices.Sorted(maps.Keys(o.Components)) {
		patterns = append(patterns, o.Components[name].Image)
	}
	return strings.Join(patterns, "|")
}

// keptPlain returns the kinds and fields that the plain format reads. What is in ConfigMaps of unknown names is KeptOf's.
func (o *Operator) keptPlain() (kinds []schema.GroupKind, reads []redact.Read) {
	own := redact.Read{By: o.Name, Image: o.imagePattern()}
	for _, detect := range append(slices.Collect(maps.Values(o.Components)), &o.Detect) {
		own.Fields = append(own.Fields, redact.Entries("Container.args", detect.Argument)...)
	}
	for i := range o.Rules {
		kinds = append(kinds, o.Rules[i].forKinds...)
	}
	for i := range o.Pods {
		kinds = append(kinds, o.Pods[i].forKinds...)
	}
	for _, u := range o.uses {
		for _, r := range u.reads() {
			of, object := u.about.forKinds, ""
			switch r.root.word {
			case "flag":
				own.Fields = append(own.Fields, "Container.args["+r.root.name+"]")
				continue
			case "args":
				own.Fields = append(own.Fields, redact.Entries("Container.args", u.arguments())...)
				continue
			case "env":
				if r.need >= itsValue {
					own.Fields = append(own.Fields, "EnvVar.value["+r.root.name+"]")
				}
				continue
			case "pod", "container":
				of, r.keys = nil, slices.Concat([]string{"spec"}, r.keys)
			case "node", "namespace", "account":
				of = []schema.GroupKind{map[string]schema.GroupKind{"node": nodeKind, "namespace": namespaceKind, "account": accountKind}[r.root.word]}
			case "objects":
				if of, kinds = []schema.GroupKind{r.root.kind}, append(kinds, r.root.kind); r.root.objectName != nil {
					object = "*/" + r.root.objectName.pattern()
				}
			case "field":
			default:
				continue
			}
			if last := len(r.keys) - 1; of == nil && last >= 0 && (r.keys[last] == "args" || r.keys[last] == "command") {
				own.Fields = append(own.Fields, redact.Entries("Container.args", u.arguments())...)
			} else if r.need >= itsValue && of == nil {
				own.Fields = append(own.Fields, r.fields(podKind)...)
			}
			for _, kind := range of {
				if kept := r.in(kind, object, o.Name); r.need >= itsValue && kind != secretKind && kept.Fields != nil {
					reads = append(reads, kept)
				}
			}
		}
	}
	if own.Fields != nil {
		slices.Sort(own.Fields)
		own.Fields = slices.Compact(own.Fields)
		reads = append(reads, own)
	}
	return kinds, joined(reads)
}

// joined puts the fields of reads about the same objects into one.
func joined(reads []redact.Read) (all []redact.Read) {
	for _, read := range reads {
		at := slices.IndexFunc(all, func(other redact.Read) bool {
			return slices.Equal(other.Kinds, read.Kinds) && other.Object == read.Object && other.Image == read.Image && other.As == read.As
		})
		if at < 0 {
			all = append(all, read)
		} else if !slices.Contains(all[at].Fields, read.Fields[0]) {
			all[at].Fields = append(all[at].Fields, read.Fields...)
		}
	}
	return all
}

// arguments are the words that a test of args looks for, as a snapshot names them.
func (u use) arguments() (words []string) {
	for _, word := range u.words {
		word, _, _ = strings.Cut(strings.TrimLeft(word, "-"), "=")
		words = append(words, word)
	}
	if u.need >= itsValue && (words == nil || strings.ContainsAny(strings.Join(words, ""), "<{}")) {
		return []string{"*"}
	}
	return words
}

func (r traced) in(kind schema.GroupKind, object, by string) redact.Read {
	kept := redact.Read{By: by, Kinds: []string{kind.String()}, Object: object, Fields: r.fields(kind)}
	if r.need == itsValue {
		kept.As = redact.Settings
	}
	if kind == podKind {
		kept.Kinds = nil // Any workload has one.
	}
	return kept
}

func (r traced) fields(kind schema.GroupKind) []string {
	keys := slices.DeleteFunc(slices.Clone(r.keys), isSelector)
	switch last := len(keys) - 1; {
	case last < 0:
		return nil
	case kind == configMapKind && keys[0] == "data" && last == 1:
		return redact.Entries("ConfigMap.data", keys[1:])
	case !kube.IsBuiltInGroup(kind.Group) || keys[0] == "metadata":
	case keys[last] == "args" || keys[last] == "command":
		return nil // Any program's arguments would be kept.
	case last > 0 && keys[last-1] == "env":
		for _, key := range r.keys {
			if name, isPicked := strings.CutPrefix(key, "name="); isPicked && keys[last] == "value" {
				return []string{"EnvVar.value[" + name + "]"}
			}
		}
		return nil
	case last == 0:
		return []string{"*." + keys[0]}
	}
	return Path("[" + strings.Join(keys, "][") + "]").kept(kind)
}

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
	for _, o := range s.operators(func(e *entry) bool { return len(j.running(e.mayBeImage, "")) > 0 }) {
		for _, i := range j.instances(o, append(slices.Sorted(maps.Keys(o.Components)), mainComponent)...) {
			t := &trial{Judge: j, operator: o, about: &Circumstances{}, instance: i, object: i.workload}
			reads = append(reads, t.keptVariables()...)
			if sought := t.soughtFlags(); sought != "" {
				annotate(i.Object, i.flagsAnnotation(), sought)
			}
			for _, name := range slices.Sorted(maps.Keys(o.Files)) {
				for _, text := range t.texts(o.Files[name]).values {
					if !text.secret {
						annotate(text.holder, settingsAnnotation+text.At[1].(string), o.excerpt(name, text.Text()))
					}
				}
			}
		}
	}
	return reads, annotations
}

// flagsAnnotation tells a flag that is not given from one that an older snapshot hides.
func (i *Instance) flagsAnnotation() string { return "flags.snapshot.willrun/" + i.Profile.Name }

// inScript is that annotation's value where the flags stand in a shell's script.
const inScript = "(script)"

// soughtFlags is "" for a container whose flags a snapshot shows by name anyway.
func (t *trial) soughtFlags() string {
	words := t.words().values
	hasOneDash := func(word value) bool {
		return strings.HasPrefix(word.Text(), "-") && !strings.HasPrefix(word.Text(), "--")
	}
	var names []string
	for _, u := range t.operator.uses {
		if s := u.core(); s.word == "flag" {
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

func (o *Operator) excerpt(file, text string) string {
	var kept excerpt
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
