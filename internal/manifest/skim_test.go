package manifest_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/manifest"
)

func TestSkimIsOfferedOnlyAKindThatIsPlainToSee(t *testing.T) {
	for text, want := range map[string]string{
		"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  kind: Other":         "Deployment.apps",
		"# comment\n  metadata: {name: a}\r\n  kind: Pod\r\n  apiVersion: v1\r\n": "Pod",
		"apiVersion: v1\nkind: Pod # or not":                                      "",
		"apiVersion: v1\nkind: 'Pod'":                                             "",
		"apiVersion: v1\nkind: List\nitems: []":                                   "",
		"apiVersion: v1\nnote: 'two\nkind: Secret\nlines'\nkind: Pod":             "",
		`{"apiVersion": "v1", "kind": "Pod"}`:                                     "",
	} {
		offered := ""
		reader := manifest.Reader{Skim: func(kind schema.GroupKind, parse func() ([]*manifest.Object, error)) (bool, error) {
			objects, err := parse()
			if offered = kind.String(); err != nil || len(objects) != 1 || objects[0].GVK.GroupKind() != kind {
				t.Errorf("%q was offered as %s, and is %v: %v", text, kind, objects, err)
			}
			return true, nil
		}}
		if objects, err := reader.Parse("file", []byte(text)); err != nil || offered != want || offered != "" && len(objects) > 0 {
			t.Errorf("%q was offered as %q, want %q; then read as %v: %v", text, offered, want, objects, err)
		}
	}
}
