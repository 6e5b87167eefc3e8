package helm_test

import (
	"slices"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/cli/values"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

// TestRenderAgreesWithHelm compares the imitated parts, from flags to sorted manifests, with Helm's own install action.
func TestRenderAgreesWithHelm(t *testing.T) {
	Tree(t, HookedChart, umbrellaChart,
		"-- one.yaml --\n{a: {b: 1, list: [1, 2]}, right: {enabled: false}}\n-- two.yaml --\n{a: {b: null, c: 2}}\n")
	for _, path := range []string{"echo", "top"} {
		for _, flags := range []values.Options{
			{},
			{ValueFiles: []string{"one.yaml", "two.yaml"}, Values: []string{"a.list[3]=x,colour=null"}},
			{JSONValues: []string{`a={"b":[1]}`, `{"a":{"c":1}}`}, StringValues: []string{"a.c=2"}, FileValues: []string{"f=one.yaml"},
				LiteralValues: []string{"l=a,b"}},
		} {
			if got, want := ownTemplate(t, path, flags), helmTemplate(t, path, flags); !slices.Equal(got, want) {
				t.Errorf("%s with %+v:\n%q\nHelm gives:\n%q", path, flags, got, want)
			}
		}
	}
}

func textsOf(objects []*manifest.Object) []string {
	var texts []string
	for _, object := range objects {
		texts = append(texts, string(object.JSON))
	}
	return texts
}

func ownTemplate(t *testing.T, path string, flags values.Options) []string {
	job := helm.ReleaseJob(Target(), Must(source.LoadChart(path))(t), install.Release{Name: "demo", Namespace: "shop"}, nil)
	files := &install.Files{}
	job.Layers = Must(helm.FlagLayers(files, helm.Options{Values: flags}))(t)
	job.TemplateOnly, job.SkipCRDs = true, true
	return textsOf(Must(helm.Render(install.Env{Files: files, Out: install.NewOutput()}, job))(t).All())
}

func helmTemplate(t *testing.T, path string, flags values.Options) []string {
	install := action.NewInstall(action.NewConfiguration())
	install.DryRunStrategy, install.ReleaseName, install.Namespace = action.DryRunClient, "demo", "shop"
	install.KubeVersion, install.APIVersions = Must(common.ParseKubeVersion(Target().KubeVersion))(t), Target().APIVersions
	release := Must(install.Run(Must(loader.Load(path))(t), Must(flags.MergeValues(nil))(t)))(t).(*releasev1.Release)
	text := release.Manifest
	for _, hook := range release.Hooks {
		text += "\n---\n" + hook.Manifest
	}
	return textsOf(Must(manifest.Reader{}.Parse("helm", []byte(text)))(t))
}

func TestABlockScalarThatEndsATemplateKeepsItsLineBreak(t *testing.T) {
	Tree(t, "-- app/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n-- app/templates/map.yaml --\n"+
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  text: |\n    {{ \"last\" -}}\n")
	if got, want := ownTemplate(t, "app", values.Options{}), helmTemplate(t, "app", values.Options{}); !slices.Equal(got, want) {
		t.Errorf("%q\nHelm gives:\n%q", got, want)
	}
}
