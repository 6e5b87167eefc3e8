package profile

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/credential"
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
				if r.need >= itsValue {
					own.Fields = append(own.Fields, "Container.args["+r.root.name+"]")
				}
				continue
			case "args":
				own.Fields = append(own.Fields, redact.Entries("Container.args", u.arguments())...)
				continue
			case "env":
				if r.need >= itsValue && !credential.Named(r.root.name) {
					own.Fields = append(own.Fields, "EnvVar.value["+r.root.name+"]")
				}
				continue
			case "pod":
				of, r.keys = nil, slices.Concat([]string{"spec"}, r.keys)
			case "container":
				of, r.keys = nil, slices.Concat([]string{"spec", "containers"}, r.keys)
			case "containers":
				r.keys = slices.Concat([]string{"spec", "containers"}, r.keys)
			case "node", "namespace", "account":
				of = map[string][]schema.GroupKind{"node": {nodeKind}, "namespace": {namespaceKind}, "account": {accountKind}}[r.root.word]
			case "objects":
				if of, kinds = []schema.GroupKind{r.root.kind}, append(kinds, r.root.kind); r.root.objectName != nil {
					object = "*/" + r.root.objectName.pattern()
				}
			case "field":
				// The add-on's workload is of any kind that has a pod template.
				if template := []string{"spec", "template"}; of == nil && len(r.keys) > 2 && slices.Equal(r.keys[:2], template) {
					r.keys = r.keys[2:]
				}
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
	return kinds, append(o.keptFileFlags(), joined(reads)...)
}

// joined puts the fields of reads about the same objects into one.
func joined(reads []redact.Read) (all []redact.Read) {
	for _, read := range reads {
		at := slices.IndexFunc(all, func(other redact.Read) bool {
			return slices.Equal(other.Kinds, read.Kinds) && other.Object == read.Object && other.Image == read.Image && other.As == read.As
		})
		if at < 0 {
			all = append(all, read)
		} else {
			all[at].Fields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[at].Fields, read.Fields))))
		}
	}
	return all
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
	if len(keys) == 0 {
		return nil
	} else if !kube.IsBuiltInGroup(kind.Group) {
		return Path("[" + strings.Join(keys, "][") + "]").kept(kind)
	}
	var fields []string
	for _, field := range redact.FieldsAt(kind, keys) {
		switch field {
		case "Container.args", "Container.command": // Those of every program would be kept.
		case "EnvVar.value":
			for _, key := range r.keys {
				if name, isPicked := strings.CutPrefix(key, "name="); isPicked && !credential.Named(name) {
					fields = append(fields, field+"["+name+"]")
				}
			}
		default:
			fields = append(fields, field)
		}
	}
	return fields
}
