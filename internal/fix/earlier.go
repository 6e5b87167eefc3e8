package fix

import (
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/atomicfile"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix/files"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/yamledit"
)

// inTheWay returns the files under Out that the draft writes anew, and whose present content would be lost by that.
func (f *fixer) inTheWay(d *draft) (paths []string) {
	// Each has the namespace of its object, where the file does not name it.
	generated := map[string]string{}
	for _, rule := range d.rules {
		generated[atomicfile.Resolve(rule.path)] = ""
	}
	for name := range d.patches {
		generated[atomicfile.Resolve(f.patchFile(name))] = name.Namespace
		generated[atomicfile.Resolve(filepath.Join(f.Out, "patches", "kustomization.yaml"))] = ""
	}
	for _, change := range d.files.Changes() {
		if namespace, isGenerated := generated[atomicfile.Resolve(change.Path)]; isGenerated && !f.keeps(change, namespace) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// keeps reports whether what a file holds is also in its new text, or in the cluster that the new text builds on.
func (f *fixer) keeps(change files.Change, namespace string) bool {
	isAssumed := func(document manifest.Document) bool { return atomicfile.Same(document.Source.File, change.Path) }
	if change.New || slices.ContainsFunc(f.Target.Assumptions.AzureDocuments, isAssumed) {
		return true
	}
	before, err := yamledit.Contents(change.Before)
	after, _ := yamledit.Contents(change.After) // willrun wrote it.
	return err == nil && !slices.ContainsFunc(before, func(old any) bool {
		return !includes(after, []any{old}) && !includes(f.stored(old, namespace), old)
	})
}

// stored returns the content of the cluster's object of a document's name, or nil.
func (f *fixer) stored(document any, namespace string) any {
	text := func(path ...any) string { found, _ := at(document, path...).(string); return found }
	name := finding.Object{Kind: text("kind"), Namespace: namespace + text("metadata", "namespace"), Name: text("metadata", "name")}
	object := f.Target.Cluster.Get(schema.FromAPIVersionAndKind(text("apiVersion"), name.Kind).GroupKind(), name.Namespace, name.Name)
	if object == nil {
		return nil
	}
	content, err := kube.ToUnstructured(object)
	if err != nil {
		return nil
	}
	return yamledit.Plain(content.Object)
}

// includes reports whether plain content has all of a part: each key, and each item in any order.
func includes(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		for key, value := range part {
			if !includes(at(whole, key), value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		return !slices.ContainsFunc(part, func(wanted any) bool {
			return !slices.ContainsFunc(items, func(item any) bool { return includes(item, wanted) })
		})
	}
	return whole == part
}

// lossAdvice says why the files cannot be written, and what to do.
func lossAdvice(paths []string) string {
	return "what is in " + listed(paths) + " would be lost. If that is an earlier fix, apply it to the cluster first, " +
		"or give it with --assume if it is a rule. Otherwise remove it, or choose another --out"
}
