package main

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func packed(t *testing.T) (folder string) {
	t.Helper()
	script := filepath.Join(t.TempDir(), "built")
	if err := os.WriteFile(script, []byte("#!/bin/sh\necho it runs\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := release{version: "v1.2.3", url: "https://example.com/v1.2.3/", root: "../..", folder: t.TempDir()}
	if err := r.pack([]program{{script, "linux", "arm64"}, {script, "windows", "amd64"}}); err != nil {
		t.Fatal(err)
	}
	return r.folder
}

func TestArchivesUnpack(t *testing.T) {
	folder := packed(t)
	unpack := exec.Command("sh", "-c",
		"tar -xzf willrun_1.2.3_linux_arm64.tar.gz && cd willrun_1.2.3_linux_arm64 && ./willrun && ls docs/install.md "+
			"charts/willrun/Chart.yaml")
	unpack.Dir = folder
	if out, err := unpack.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), "it runs\n") {
		t.Errorf("%v: %s", err, out)
	}
	zipped := must(zip.OpenReader(filepath.Join(folder, "willrun_1.2.3_windows_amd64.zip")))
	defer func() { _ = zipped.Close() }()
	if content := must(fs.ReadFile(zipped, "willrun_1.2.3_windows_amd64/willrun.exe")); !strings.Contains(string(content), "it runs") {
		t.Errorf("the zip has %q", content)
	}
}

func TestChecksumsAndManifestDescribeTheArchives(t *testing.T) {
	folder := packed(t)
	read := func(folder, name string) []byte { return must(os.ReadFile(filepath.Join(folder, name))) }
	manifest := gjson.GetBytes(must(yaml.YAMLToJSON(read(folder, "willrun.yaml"))), "spec")
	checksums := ""
	for i, name := range []string{"willrun_1.2.3_linux_arm64.tar.gz", "willrun_1.2.3_windows_amd64.zip"} {
		sum := fmt.Sprintf("%x", sha256.Sum256(read(folder, name)))
		checksums += sum + "  " + name + "\n"
		platform := manifest.Get("platforms").Array()[i]
		if platform.Get("sha256").Str != sum || platform.Get("uri").Str != "https://example.com/v1.2.3/"+name {
			t.Errorf("the manifest has %s for %s", platform, name)
		}
	}
	got := manifest.Get("[version,platforms.#.bin,platforms.#.selector.matchLabels.os]").Raw
	if got != `["v1.2.3",["willrun","willrun.exe"],["linux","windows"]]` {
		t.Errorf("the manifest has %s", got)
	}
	for _, where := range []string{folder, packed(t)} {
		if got := string(read(where, "checksums.txt")); got != checksums {
			t.Errorf("the checksums are\n%swant, each time,\n%s", got, checksums)
		}
	}
}

func TestAProgramTellsItsPlatform(t *testing.T) {
	if p := must(identify(must(os.Executable()))); p.os != runtime.GOOS || p.arch != runtime.GOARCH {
		t.Errorf("got %v", p)
	}
	if _, err := identify("main.go"); err == nil {
		t.Error("a source file is taken for a program")
	}
}

func TestVersions(t *testing.T) {
	for version, good := range map[string]bool{
		"v1.2.3": true, "v1.2.3-4-g1a2b3c4-dirty": true, "v0.0.0-dev": true, "1.2.3": false, "v1.2": false, "": false,
	} {
		if err := (release{version: version, url: "x"}).validate(); (err == nil) != good {
			t.Errorf("%q: %v", version, err)
		}
	}
}

func TestTheChartsRoleIsTheDeployedOne(t *testing.T) {
	if string(must(os.ReadFile("../../charts/willrun/files/read.yaml"))) != string(must(os.ReadFile("../../deploy/read.yaml"))) {
		t.Error("charts/willrun/files/read.yaml is not deploy/read.yaml: run `make docs`")
	}
}
