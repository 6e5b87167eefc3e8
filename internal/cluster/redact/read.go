package redact

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Read says that something reads some fields of the cluster's objects. What no Read names is redacted.
type Read struct {
	// By is who reads them.
	By string
	// Kinds are patterns of KIND.GROUP, and Object is one of NAMESPACE/NAME. Without them, every object is meant.
	Kinds  []string
	Object string
	// Label is one that the object has, as KEY=VALUE.
	Label string
	// Image is a regular expression for the last part of the name of one of the object's images.
	Image string
	// Fields are patterns, each of which covers all that lies below it. Kubernetes' own fields go by their type, as in
	// Container.image, and a custom resource's by their path, as in .spec.url. Brackets hold what a user has named: a map's
	// key, a variable or a flag. A * stands for any text within a name, and {a,b} for either.
	Fields, Except []string
	As             Form
	// Only are regular expressions for the parts of a text that are read. The rest is cut out.
	Only []string
}

// Form says what a field holds, and so how it is filtered.
type Form int

const (
	// Plain text goes if it looks like a credential. Where it is a part of a pod, its free text is no more read than a pod's own.
	Plain Form = iota
	// Settings are Plain text whose keys are not Kubernetes' own.
	Settings
	// Names identify or select, whatever word they have. Only the credentials of a URL go.
	Names
	// Code is a policy or a schema, which speaks of credentials without holding any.
	Code
)

// Table is Reads, ready for use.
type Table []*row

type row struct {
	Read
	fields, except, image, only *regexp.Regexp
	// answers holds those of covers.
	answers sync.Map
}

// Compile prepares Reads. Of those that cover a field, the first counts.
func Compile(reads ...Read) (table Table) {
	for _, read := range reads {
		r := &row{Read: read, fields: fieldPattern(read.Fields), except: fieldPattern(read.Except)}
		if read.Image != "" {
			r.image = regexp.MustCompile(`(^|/)(` + read.Image + `)(:[^/]*|@.*)?$`)
		}
		if read.Only != nil {
			r.only = regexp.MustCompile("(?:" + strings.Join(read.Only, ")|(?:") + ")")
			r.only.Longest()
		}
		table = append(table, r)
	}
	return table
}

var choice = regexp.MustCompile(`\\\{[^{}]*\\\}`)

func fieldPattern(fields []string) *regexp.Regexp {
	alternatives := []string{`\z.`} // It matches nothing.
	for _, field := range fields {
		outside, inside, _ := strings.Cut(field, "[")
		pattern := strings.ReplaceAll(regexp.QuoteMeta(outside), `\*`, `[^.\[]*`)
		if strings.HasPrefix(field, "*.") {
			pattern = `[A-Z]` + pattern
		}
		if inside != "" {
			pattern += `\[` + strings.ReplaceAll(regexp.QuoteMeta(inside), `\*`, `.*`)
		}
		asGroup := strings.NewReplacer(`\{`, "(?:", `\}`, ")", ",", "|")
		alternatives = append(alternatives, choice.ReplaceAllStringFunc(pattern, asGroup.Replace))
	}
	return regexp.MustCompile(`^(?:` + strings.Join(alternatives, "|") + `)(?:$|[.\[])`)
}

func (r *row) covers(field string) bool {
	answer, known := r.answers.Load(field)
	if !known {
		answer = r.fields.MatchString(field) && !r.except.MatchString(field)
		r.answers.Store(field, answer)
	}
	return answer.(bool)
}

// about returns the rows that are about an object.
func (t Table) about(object *unstructured.Unstructured) (rows Table) {
	kind, name := object.GroupVersionKind().GroupKind().String(), object.GetNamespace()+"/"+object.GetName()
	images := sync.OnceValue(func() []string { return imagesIn(object.Object) })
	matches := func(pattern, name string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	}
	for _, r := range t {
		ofKind := r.Kinds == nil || slices.ContainsFunc(r.Kinds, func(pattern string) bool { return matches(pattern, kind) })
		if !ofKind || r.Object != "" && !matches(r.Object, name) {
			continue
		}
		key, value, labelled := strings.Cut(r.Label, "=")
		if (!labelled || object.GetLabels()[key] == value) && (r.image == nil || slices.ContainsFunc(images(), r.runs)) {
			rows = append(rows, r)
		}
	}
	return rows
}

func (r *row) runs(image string) bool {
	answer, known := r.answers.Load([1]string{image})
	if !known {
		answer = r.image.MatchString(image)
		r.answers.Store([1]string{image}, answer)
	}
	return answer.(bool)
}

// reading returns the row that covers a field, or nil.
func (t Table) reading(field string) *row {
	for _, r := range t {
		if r.covers(field) {
			return r
		}
	}
	return nil
}

func imagesIn(content map[string]any) (images []string) {
	visit(nil, content["spec"], func(path []string, value any) any {
		if image, isText := value.(string); isText && len(path) > 0 && path[len(path)-1] == "image" {
			images = append(images, image)
		}
		return value
	})
	return images
}
