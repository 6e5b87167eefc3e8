package rules

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// Read declares that a rule reads the objects of a kind.
type Read struct {
	Kind schema.GroupKind
	// Object narrows it to a pattern of NAMESPACE/NAME.
	Object string
	// Fields are the free text that it reads, besides the names and labels that every snapshot keeps.
	// They, As and Only are as in a redact.Read.
	Fields, Only []string
	As           redact.Form
	// ValuesAtHand marks a rule that also looks at values that no snapshot keeps, and passes over those that are redacted.
	ValuesAtHand bool
	// IfUnread is the gap that the view gives when the rule asks for something that was not read.
	IfUnread GapKind
}

// GapKind says what it means to a rule that something was not read.
type GapKind int

const (
	// BlockingGap is for what could stop the install.
	BlockingGap GapKind = iota
	// PlainGap is for what could only bring a warning.
	PlainGap
	// NoGap is for what the rule can do without, and for what an earlier stage has needed too.
	NoGap
)

// covers takes the name "" for a list, which only a Read of the whole kind allows.
func (r Read) covers(kind schema.GroupKind, namespace, name string) bool {
	named, _ := path.Match(r.Object, namespace+"/"+name)
	return r.Kind == kind && (r.Object == "" || named && name != "")
}

func (r Read) text() redact.Read {
	return redact.Read{By: "a rule", Kinds: []string{r.Kind.String()}, Object: r.Object, Fields: r.Fields, Only: r.Only, As: r.As}
}

// Kinds returns every kind that a rule reads, in order.
func Kinds() []schema.GroupKind {
	kinds := map[schema.GroupKind]bool{}
	for _, read := range allReads {
		kinds[read.Kind] = true
	}
	return slices.SortedFunc(maps.Keys(kinds), func(a, b schema.GroupKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
}

// Text returns the free text that a snapshot must keep for the rules.
func Text() []redact.Read { return textOf(allReads) }

func textOf(reads []Read) (text []redact.Read) {
	for _, read := range reads {
		// Many rules share a Read, and a snapshot tries each on every object.
		own := read.text()
		if len(own.Fields) > 0 && !slices.ContainsFunc(text, func(r redact.Read) bool { return reflect.DeepEqual(r, own) }) {
			text = append(text, own)
		}
	}
	return text
}

// redacted returns a copy of an object as a snapshot would keep it.
func redacted(object kube.Object, table redact.Table) (kube.Object, error) {
	content, err := kube.ToUnstructured(object.DeepCopyObject().(kube.Object))
	if err != nil {
		return nil, err
	}
	(&redact.Redactor{}).Object(content.Object, redact.Keep{Table: table})
	kept := reflect.New(reflect.TypeOf(object).Elem()).Interface().(kube.Object)
	return kept, runtime.DefaultUnstructuredConverter.FromUnstructured(content.Object, kept)
}

// lacksText reports whether an object comes from a snapshot that was taken before a rule read its fields.
// Such a field holds a digest, which a second redaction leaves alone only if it keeps that field.
func (r Read) lacksText(object kube.Object) (bool, error) {
	whole := r.text()
	whole.As, whole.Only = redact.Code, nil
	with, errWith := redacted(object, redact.Compile(whole))
	without, errWithout := redacted(object, nil)
	if err := cmp.Or(errWith, errWithout); err != nil {
		return false, err
	}
	held := digestsIn(object)
	stays := func(in kube.Object) int {
		return len(slices.DeleteFunc(digestsIn(in), func(digest string) bool { return !slices.Contains(held, digest) }))
	}
	return stays(with) > stays(without), nil
}

func digestsIn(object kube.Object) []string {
	document, _ := json.Marshal(object) // It was decoded from JSON.
	return digest.FindAllString(string(document), -1)
}

var digest = regexp.MustCompile(redact.Marker + `-[0-9a-f]+`)

// sameOnSnapshot runs a rule again on what a snapshot would keep for it alone, which shows free text that it has not declared.
func sameOnSnapshot(want Result, v *View, check func(*View)) error {
	v.asSnapshot = true
	check(v)
	if v.err == nil && !reflect.DeepEqual(v.result.Findings, want.Findings) {
		return errors.New("its findings depend on free text that its Reads do not name, and that a snapshot would not keep")
	}
	return v.err
}
