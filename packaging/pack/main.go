// Command pack puts built programs into a release's archives, and writes their checksums and a krew manifest.
// `make dist` runs it from the repository's root.
package main

import (
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// release is what all archives have in common.
type release struct {
	// version begins with v, and url is the folder that the archives will be published in.
	version, url string
	// root is the repository's, and folder the one to write into.
	root, folder string
}

// program is willrun, built for one platform.
type program struct{ path, os, arch string }

func main() {
	r := release{root: "."}
	flag.StringVar(&r.version, "version", "", "the release's version, such as v1.2.3")
	flag.StringVar(&r.url, "url", "", "where the archives will be published")
	flag.StringVar(&r.folder, "to", "dist", "the `folder` to write into")
	check := flag.Bool("check", false, "only check the flags, before the long build")
	flag.Parse()
	err := r.validate()
	if err == nil && !*check {
		err = r.packFiles(flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(2)
	}
}

func (r release) validate() error {
	number, hasPrefix := strings.CutPrefix(r.version, "v")
	if _, err := semver.StrictNewVersion(number); err != nil || !hasPrefix {
		return fmt.Errorf("the version %q is not one such as v1.2.3, which krew needs", r.version)
	}
	if r.url == "" {
		return errors.New("give -url")
	}
	return nil
}

func (r release) packFiles(paths []string) error {
	if len(paths) == 0 {
		return errors.New("name the programs to pack")
	}
	var programs []program
	for _, path := range paths {
		p, err := identify(path)
		if err != nil {
			return err
		}
		programs = append(programs, p)
	}
	return r.pack(programs)
}

// identify asks the program itself what it was built for, so that no archive has the wrong name.
func identify(path string) (program, error) {
	build, err := buildinfo.ReadFile(path)
	if err != nil {
		return program{}, err
	}
	settings := map[string]string{}
	for _, setting := range build.Settings {
		settings[setting.Key] = setting.Value
	}
	return program{path, settings["GOOS"], settings["GOARCH"]}, nil
}

func (r release) pack(programs []program) error {
	if err := os.MkdirAll(r.folder, 0o755); err != nil {
		return err
	}
	var archives []archive
	var checksums strings.Builder
	for _, p := range programs {
		written, err := r.writeArchive(p)
		if err != nil {
			return err
		}
		archives = append(archives, written)
		fmt.Fprintf(&checksums, "%s  %s\n", written.sha256, written.name)
	}
	manifest, err := r.krewManifest(archives)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(r.folder, "checksums.txt"), []byte(checksums.String()), 0o644),
		os.WriteFile(filepath.Join(r.folder, "willrun.yaml"), manifest, 0o644),
	)
}
