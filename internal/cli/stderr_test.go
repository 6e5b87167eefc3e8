package cli

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func TestOnlyKustomizesWarningsAreKeptFromStandardError(t *testing.T) {
	files := filesys.MakeFsInMemory()
	if err := files.WriteFile("/kustomization.yaml", []byte("{commonLabels: {a: b}, configMapGenerator: [{name: a}]}")); err != nil {
		t.Fatal(err)
	}
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stderr.Close() }()
	defer func(original *os.File) { os.Stderr = original }(os.Stderr)
	os.Stderr = stderr
	flush := filterStderr()
	_, err = krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/")
	_, _ = os.Stderr.WriteString("Code: ")
	flush()
	if written, _ := os.ReadFile(stderr.Name()); err != nil || string(written) != "Code: " {
		t.Errorf("standard error got %q, and the build's error is %v", written, err)
	}
}
