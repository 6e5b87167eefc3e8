// Package rendertest holds the files and the loopback servers that tests of rendering need.
package rendertest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// jobVariable matches those by which the CI job that runs the tests names its own branches and repository.
var jobVariable = regexp.MustCompile(`BRANCH|_REF$|REPO|PULL_REQUEST|^(CHANGE_TARGET|CI_PROJECT_PATH|GIT_URL)$`)

// Isolate makes a new folder the current one, and gives the test a home of its own, so that it reads
// nobody's configuration, credentials or cache.
func Isolate(t *testing.T) {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{
		"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "WILLRUN_CACHE_DIR",
		"DOCKER_CONFIG", "HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME",
	} {
		t.Setenv(name, home)
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); jobVariable.MatchString(name) {
			t.Setenv(name, "")
		}
	}
	t.Chdir(t.TempDir())
}

// Files parses a txtar archive: each file starts with a line `-- NAME --`.
func Files(archive string) map[string]string {
	files := map[string]string{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// Write unpacks a txtar archive into a folder.
func Write(t testing.TB, folder, archive string) {
	t.Helper()
	for name, text := range Files(archive) {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

// Tarball packs files as a gzipped tar file.
func Tarball(t testing.TB, files map[string]string) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := archive.Write([]byte(files[name]))
		must(t, err)
	}
	must(t, archive.Close())
	must(t, zipped.Close())
	return packed.Bytes()
}

// Chart packs a chart whose one object is the ConfigMap NAME, with the chart's version in data.version.
func Chart(t testing.TB, name, version string) []byte {
	t.Helper()
	return Tarball(t, map[string]string{
		name + "/Chart.yaml": "{apiVersion: v2, name: " + name + ", version: " + version + "}\n",
		name + "/templates/version.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\n" +
			"data:\n  version: {{ quote .Chart.Version }}\n",
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
