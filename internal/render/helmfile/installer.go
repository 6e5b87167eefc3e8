// Package helmfile installs the releases of a helmfile, as `helmfile sync` would.
//
// The user's own helmfile command says which releases there are, and fills in their templates. It is given no cluster, and
// neither fetches nor renders a chart: package helm does that, with the cluster's capabilities.
package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"

	"github.com/willrun/willrun/internal/render/install"
)

// Options are helmfile's own flags.
type Options struct {
	Environment                              string
	Selectors, StateValues, StateValuesFiles []string
}

// AddFlags defines the flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&o.Environment, "environment", "e", "", "the `name` of a helmfile's environment")
	flags.StringArrayVarP(&o.Selectors, "selector", "l", nil, "only a helmfile's releases that have these `labels` (repeatable)")
	flags.StringArrayVar(&o.StateValues, "state-values-set", nil, "a value for a helmfile's templates, as `key=value` (repeatable)")
	flags.StringArrayVar(&o.StateValuesFiles, "state-values-file", nil, "a YAML `file` of values for a helmfile's templates (repeatable)")
}

// Flags returns the options as helmfile takes them, but for StateValues, which may hold passwords.
func (o Options) Flags() (words []string) {
	if o.Environment != "" {
		words = append(words, "--environment="+o.Environment)
	}
	return slices.Concat(words, repeated("--selector", o.Selectors), repeated("--state-values-file", o.StateValuesFiles))
}

// Over lays the command line's options over a configuration's.
func (o Options) Over(base Options) Options {
	if o.Selectors == nil {
		o.Selectors = base.Selectors
	}
	o.Environment, o.StateValues = cmp.Or(o.Environment, base.Environment), slices.Concat(base.StateValues, o.StateValues)
	o.StateValuesFiles = slices.Concat(base.StateValuesFiles, o.StateValuesFiles)
	return o
}

// IsZero reports whether no option is set.
func (o Options) IsZero() bool { return len(o.Flags())+len(o.StateValues) == 0 }

func repeated(flag string, texts []string) (words []string) {
	for _, text := range texts {
		words = append(words, flag+"="+text)
	}
	return words
}

// Installer is `helmfile sync`.
type Installer struct {
	install.NoResources
	Options Options
	// DefaultNamespace is that of the releases which name none.
	DefaultNamespace string
	// Applying says which Helm helmfile runs.
	Applying install.Flags
}

func (Installer) Name() string { return "helmfile" }

// HasInstalled is false: its releases have only Helm's marks.
func (Installer) HasInstalled(kube.Object) bool { return false }

func (Installer) Sources(name finding.Object) *install.Sources {
	if name.Kind != finding.SourceKind || !Is(name.Name) {
		return nil
	}
	return &install.Sources{Advice: "Install it:", Command: []string{"helmfile", "sync", "--file", name.Name}}
}

var (
	usualName = regexp.MustCompile(`(^|/)(helmfile\.ya?ml(\.gotmpl)?|helmfile\.d/[^/]+\.(ya?ml|gotmpl))$`)
	ownKeys   = regexp.MustCompile(`(?m)^["']?(releases|helmfiles)["']?\s*:`)
	// A manifest may be named like a helmfile, and Helmwave's file has releases too.
	foreignKeys = regexp.MustCompile(`(?m)^["']?(apiVersion|project)["']?\s*:`)
)

// Is reports whether a path is a helmfile, or a folder helmfile.d. It runs nothing.
func Is(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err == nil && info.IsDir() && filepath.Base(path) == "helmfile.d"
	} else if !isStateFile(path) || strings.HasPrefix(filepath.Base(path), "helmwave") {
		return false
	}
	// Whoever reads the file as a manifest says what is wrong with it.
	text, _ := readText(&install.Files{}, path)
	return (usualName.MatchString(filepath.ToSlash(path)) || ownKeys.Match(text)) && !foreignKeys.Match(text)
}

func isStateFile(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".gotmpl"}, filepath.Ext(path))
}

// Read runs helmfile, and so must be given only a path that the user has named.
func (i Installer) Read(env install.Env, path string) ([]install.Input, error) {
	if !Is(path) {
		return nil, nil
	}
	states, err := i.load(env, path)
	if refused, isGap := errors.AsType[*install.Refusal](err); isGap {
		return []install.Input{{Path: path, Refused: refused}}, nil
	} else if err != nil {
		return nil, err
	}
	var inputs []install.Input
	var first *release
	for _, state := range states {
		ordered, refused := state.inOrder(len(i.Options.Selectors) > 0 || len(states) > 1)
		if refused != nil {
			inputs = append(inputs, install.Input{Path: path, Refused: refused})
		}
		for _, one := range ordered {
			if first == nil {
				first = one
			}
			job := &releaseJob{Installer: i, release: one, helmfile: path, isElsewhere: one.KubeContext != first.KubeContext}
			inputs = append(inputs, install.Input{Path: path, Application: job.application(), Install: job.install})
		}
	}
	if first == nil && len(inputs) == 0 {
		return nil, fmt.Errorf("%s: helmfile finds no release to install; check --environment and --selector", path)
	}
	return inputs, nil
}
