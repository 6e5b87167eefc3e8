// Package gitops writes a GitOps repository of any size, with a cluster on which all of it runs. Tests and benchmarks check it.
package gitops

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

// Kind is the kind of resource that declares each application.
type Kind string

// An Application of Argo CD and a Kustomization of Flux deliver plain manifests. A HelmRelease delivers a chart with values.
const (
	Application   Kind = "Application"
	Kustomization Kind = "Kustomization"
	HelmRelease   Kind = "HelmRelease"
)

// Kinds are all of them.
var Kinds = []Kind{Application, Kustomization, HelmRelease}

// The addresses by which the resources name the repository and its charts, and the paths of its parts.
const (
	GitURL      = "https://git.example/fleet.git"
	ChartsURL   = "https://charts.example"
	Fleet       = "fleet"
	ClusterFile = "cluster.yaml"
)

// Repository describes what is written. The same description gives the same bytes.
//
//	cluster.yaml         50 nodes, or one for every 20 applications if that is more
//	fleet/app-N.yaml     the resource that declares an application
//	apps/app-N/all.yaml  its manifests
//	values/app-N.yaml    a copy of a HelmRelease's values, for `helm template`
//	charts/shop          the built-in chart
type Repository struct {
	Dir  string
	Kind Kind
	Apps int
	// Charts is a folder with the public charts that addOns names, and podinfo. The first releases are then the add-ons, and the
	// rest are podinfo. If it is empty, every release is of the built-in chart.
	Charts string
}

//go:embed all:chart
var builtIn embed.FS

// Name is the name of an application, and of its namespace and its release.
func Name(app int) string { return fmt.Sprint("app-", app) }

// Write writes every file, with each application at version 1.
func (r Repository) Write() error {
	failures := []error{r.write(ClusterFile, cluster(max(50, r.Apps/20))...)}
	if r.Kind != Application {
		failures = append(failures, r.write(Fleet+"/source.yaml", source(r.Kind)))
	}
	if r.Kind == HelmRelease && r.Charts == "" {
		chart, err := fs.Sub(builtIn, "chart")
		failures = append(failures, err, os.CopyFS(filepath.Join(r.charts(), builtInChart), chart))
	}
	for app := range r.Apps {
		failures = append(failures, r.WriteApp(app, 1))
	}
	return errors.Join(failures...)
}

// WriteApp writes the files of one application. Another version has another image, except for a public add-on.
func (r Repository) WriteApp(app, version int) error {
	name := Name(app)
	declaration := Fleet + "/" + name + ".yaml"
	if r.Kind == HelmRelease {
		given := values(r.chart(app), app, version)
		return errors.Join(r.write(declaration, helmRelease(name, r.chart(app), given)), r.write("values/"+name+".yaml", given))
	}
	resource := application(name)
	if r.Kind == Kustomization {
		resource = kustomization(name)
	}
	return errors.Join(r.write(declaration, resource), r.write("apps/"+name+"/all.yaml", manifests(name, version)...))
}

// Sources are the values of --source that stand for the two addresses.
func (r Repository) Sources() []string {
	if r.Kind == HelmRelease {
		return []string{GitURL + "=" + r.Dir, ChartsURL + "=" + r.charts()}
	}
	return []string{GitURL + "=" + r.Dir}
}

// CheckArguments are the arguments of a willrun command that checks the whole repository, with no network.
func (r Repository) CheckArguments() []string {
	arguments := []string{"check", filepath.Join(r.Dir, Fleet), "--snapshot", filepath.Join(r.Dir, ClusterFile), "--offline"}
	for _, source := range r.Sources() {
		arguments = append(arguments, "--source", source)
	}
	return arguments
}

// TemplateArguments are the arguments of the helm command that renders one HelmRelease.
func (r Repository) TemplateArguments(app int) []string {
	name := Name(app)
	return []string{
		"template", name, filepath.Join(r.charts(), r.chart(app)), "-n", name, "-f", filepath.Join(r.Dir, "values", name+".yaml"),
	}
}

func (r Repository) charts() string {
	if r.Charts == "" {
		return filepath.Join(r.Dir, "charts")
	}
	return r.Charts
}

func (r Repository) chart(app int) string {
	switch {
	case r.Charts == "":
		return builtInChart
	case app < len(addOns):
		return addOns[app]
	}
	return podinfo
}

func (r Repository) write(name string, documents ...object) error {
	var texts []string
	for _, document := range documents {
		text, err := yaml.Marshal(document)
		if err != nil {
			return err
		}
		texts = append(texts, string(text))
	}
	path := filepath.Join(r.Dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.Join(texts, "---\n")), 0o644)
}
