package source

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/manifest"
)

// facts are what has been worked out about the parts of a chart. A chart is rendered many times, and its copies may drop files,
// gain subcharts or replace their values, but they change no part in place. Experiments ask from several goroutines.
type facts struct{ known sync.Map }

func fact[T any](f *facts, key any, work func() T) T {
	get, isKnown := f.known.Load(key)
	if !isKnown {
		get, _ = f.known.LoadOrStore(key, sync.OnceValue(work))
	}
	return get.(func() T)()
}

type digest = [sha256.Size]byte

// part is a file of a chart, or its default values as JSON.
type part struct {
	name   string
	text   []byte
	digest digest
}

func newPart(name string, text []byte) *part { return &part{name, text, sha256.Sum256(text)} }

// parts lists those of a chart and its subcharts that templates can see.
func (f *facts) parts(chart *chartv2.Chart) []*part {
	// The key keeps the map alive, so no other gets its address.
	parts := []*part{fact(f, reflect.ValueOf(chart.Values).UnsafePointer(), func() *part {
		text, _ := json.Marshal(chart.Values) // They were decoded from JSON.
		return newPart("values.yaml", text)
	})}
	for _, file := range slices.Concat(chart.Templates, chart.Files) {
		parts = append(parts, fact(f, file, func() *part { return newPart(file.Name, file.Data) }))
	}
	for _, subchart := range chart.Dependencies() {
		parts = append(parts, f.parts(subchart)...)
	}
	return parts
}

// Digest covers all of the chart that decides what it renders.
func (c *Chart) Digest() []byte {
	sum := sha256.New()
	var add func(*chartv2.Chart)
	add = func(chart *chartv2.Chart) {
		counts := []int{len(chart.Templates), len(chart.Files), len(chart.Dependencies()), len(chart.Schema)}
		_ = json.NewEncoder(sum).Encode([]any{chart.Metadata, counts}) // They hold only JSON's own types.
		sum.Write(chart.Schema)
		for _, subchart := range chart.Dependencies() {
			add(subchart)
		}
	}
	add(c.Chart)
	for _, one := range c.facts.parts(c.Chart) {
		sum.Write([]byte(one.name))
		sum.Write(one.digest[:])
	}
	return sum.Sum(nil)
}

// Mentions reports whether the chart's templates, files or default values have one of some words. A README does not count.
func (c *Chart) Mentions(words ...string) bool {
	type mention struct {
		chart digest
		word  string
	}
	parts, sum := c.facts.parts(c.Chart), sha256.New()
	for _, one := range parts {
		sum.Write(one.digest[:])
	}
	chart := digest(sum.Sum(nil))
	return slices.ContainsFunc(words, func(word string) bool {
		return fact(c.facts, mention{chart, word}, func() bool {
			text := []byte(word)
			return slices.ContainsFunc(parts, func(one *part) bool { return one.name != "README.md" && bytes.Contains(one.text, text) })
		})
	})
}

// CRDsOf returns the objects in the crds folders of a copy and of the subcharts that are left in it.
func (c *Chart) CRDsOf(copied *chartv2.Chart) ([]*manifest.Object, error) {
	var all []*manifest.Object
	seen := map[*common.File]bool{}
	for _, crd := range copied.CRDObjects() {
		if seen[crd.File] {
			continue
		}
		seen[crd.File] = true
		objects, err := c.parseCRDs(crd.File)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

func (c *Chart) parseCRDs(file *common.File) ([]*manifest.Object, error) {
	type shownFile struct {
		file *common.File
		path string
	}
	parsed := fact(c.facts, shownFile{file, c.paths[file]}, func() (parsed fetched[[]*manifest.Object]) {
		// Helm takes more than a file of the user's may hold, but the stricter reader knows the lines.
		if parsed.value, parsed.err = (manifest.Reader{}).Parse(c.paths[file], file.Data); parsed.err != nil {
			parsed.value, parsed.err = manifest.Reader{Generated: true}.Parse(c.paths[file], file.Data)
		}
		return parsed
	})
	return parsed.value, parsed.err
}
