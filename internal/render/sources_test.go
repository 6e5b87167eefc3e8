package render_test

import (
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
)

func TestHowFixReachesEachInstaller(t *testing.T) {
	release := finding.Object{Kind: "HelmRelease", Name: "web"}
	rendering := map[string]any{"spec": map[string]any{"postRenderers": []any{nil, nil}}}
	for _, test := range []struct {
		name             finding.Object
		written          any
		patches, command string
	}{
		{finding.SourceNamed("prod/kustomization.yaml"), nil, "patches", "kubectl apply -k prod"},
		{finding.SourceNamed("web/Chart.yaml"), nil, "", ""},
		{finding.Object{Kind: "Application", Name: "web"}, nil, "", "argocd app sync web"},
		{finding.Object{Kind: "Kustomization", Name: "web"}, nil, "spec.patches", "flux reconcile kustomization web --with-source"},
		{release, nil, "spec.postRenderers", "flux reconcile helmrelease web --with-source"},
		{release, rendering, "spec.postRenderers[1].kustomize.patches", "flux reconcile helmrelease web --with-source"},
		{finding.Object{Kind: "Deployment", Name: "web"}, nil, "", ""},
	} {
		sources, patches := render.SourcesOf(test.name), ""
		if sources.AddPatch != nil {
			list, _ := sources.AddPatch(test.written, "patch")
			patches = list.String()
		}
		if command := strings.Join(sources.Command, " "); patches != test.patches || command != test.command {
			t.Errorf("%s takes patches at %q and is installed by %q", test.name, patches, command)
		}
	}
}
