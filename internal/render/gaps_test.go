package render_test

import (
	"testing"

	"github.com/willrun/willrun/internal/finding"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

func TestAGapHasItsCodeAndSubject(t *testing.T) {
	const absent = "-- app/kustomization.yaml --\nhelmCharts: [{name: web, repo: 'https://absent.example.com'}]\n"
	const encrypted = "-- app/a.yaml --\napiVersion: ENC[AES256_GCM,data:a]\nkind: ENC[AES256_GCM,data:b]\n"
	const k3s = "-- app/a.yaml --\n{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: web, namespace: shop}}\n"
	in := func(text string) string { return "-- app/a.yaml --\n" + text }
	for _, test := range []struct {
		files   string
		code    finding.Code
		subject string
	}{
		{absent, finding.SourceUnavailable, "Source chart web from https://absent.example.com"},
		{encrypted, finding.Encrypted, "Source app/a.yaml"},
		{"-- app/helmfile.yaml --\nreleases: []\n", finding.NotRendered, "Source app/helmfile.yaml"},
		{k3s, finding.NotRendered, "HelmChart shop/web"},
		{in(ApplicationText("demo", FromConfig+"echo\n  plugin: {name: a}")), finding.NotRendered, "Application argocd/demo"},
		{in(HelmRelease("web", "kubeConfig: {secretRef: {name: a}}")), finding.OtherCluster, "HelmRelease flux-system/web"},
		{in(HelmRelease("web", "valuesFrom: [{kind: Secret, name: a}]")), finding.ValueUnknown, "HelmRelease flux-system/web"},
	} {
		Tree(t, EchoChart, test.files)
		gaps := RenderLocal(t, "app").Gaps
		if len(gaps) != 1 || gaps[0].Code != test.code || gaps[0].Subject.String() != test.subject {
			t.Errorf("got %+v, want %s of %s", gaps, test.code, test.subject)
		}
	}
}

func TestASecondDefinitionIsLocatedApartFromItsName(t *testing.T) {
	Tree(t, EchoChart, "-- a.yaml --\n"+HelmRelease("web", ""), "-- b.yaml --\n"+HelmRelease("web", "suspend: true"))
	gaps := RenderFlux(t, "a.yaml", "b.yaml").Gaps
	at := finding.Location{File: "b.yaml", Line: 2}
	if len(gaps) != 1 || gaps[0].What != "HelmRelease flux-system/web in b.yaml" || gaps[0].Location != at {
		t.Errorf("got %+v", gaps)
	}
}

func TestAGapGetsTheApplicationOfItsSubject(t *testing.T) {
	Tree(t, EchoChart)
	own := finding.Object{Kind: "ConfigMap", Namespace: "default", Name: "echo"}
	made, other := finding.Object{Kind: "Job", Name: "scan"}, finding.Object{Kind: "Node", Name: "a"}
	result := &finding.Cluster{Gaps: []finding.Gap{{Subject: own}, {Subject: made}, {Subject: other}, {Subject: own, Application: "kept"}}}
	RenderClean(t, "echo").Attribute(result, map[finding.Object][]finding.Object{made: {own}})
	for i, want := range []string{"release default/echo", "release default/echo", "", "kept"} {
		if got := result.Gaps[i].Application; got != want {
			t.Errorf("the gap about %s has the application %q, want %q", result.Gaps[i].Subject, got, want)
		}
	}
}
