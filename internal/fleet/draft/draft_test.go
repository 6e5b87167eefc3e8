package draft

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/config"
)

const (
	chart = "{apiVersion: v2, name: web, version: 1.0.0}"
	plain = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
)

func flux(path string) string {
	return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {path: " + path + "}}"
}

func argo(path, destination string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {path: " + path +
		"}, destination: {" + destination + "}}}"
}

func TestDraft(t *testing.T) {
	for name, test := range map[string]struct {
		files       map[string]string
		contexts    []string
		want, doubt string
	}{
		"Flux with a bootstrap, and tenants that it deploys": {
			map[string]string{
				"clusters/production/flux-system/sync.yaml":          flux("./clusters/production"),
				"clusters/production/flux-system/kustomization.yaml": "resources: [sync.yaml]",
				"clusters/production/apps.yaml":                      flux("./tenants"), "clusters/staging/apps.yaml": flux("./tenants"),
				"tenants/a/sync.yaml": flux("./apps"), "apps/a.yaml": plain,
			},
			[]string{"prod-eu", "prod-us", "lab"}, "clusters/production[prod-eu prod-us]", "No cluster is named like clusters/staging",
		},
		"no name fits": {
			map[string]string{"clusters/blue/a.yaml": flux("./apps"), "clusters/green/a.yaml": flux("./apps")},
			[]string{"a", "on", "1.5"}, "clusters/blue[a 1.5] clusters/green[on]", "is a guess",
		},
		"an app of apps": {
			map[string]string{"root.yaml": argo("apps", "name: in-cluster"),
				"apps/web.yaml": argo("web", "server: 'https://prod.k8s.example'"), "web/Chart.yaml": chart},
			[]string{"hub", "prod"}, "root.yaml[] prod=https://prod.k8s.example", "Argo CD's own cluster",
		},
		"charts, overlays and manifests": {
			map[string]string{
				"charts/web/Chart.yaml": chart, "charts/web/values-prod.yaml": "{}", "charts/web/templates/a.yaml": "{{ a }}",
				"charts/lib/Chart.yaml":      "type: library",
				"db/base/kustomization.yaml": "resources: [a.yaml]", "db/base/a.yaml": plain,
				"db/overlays/dev/kustomization.yaml": "resources: [../../base]",
				"extra/a.yaml":                       plain, "extra/more/b.yaml": plain, "broken.yaml": "a: [", ".github/a.yaml": plain,
				"mkdocs.yml": "site_name: a",
			},
			[]string{"dev", "prod"}, "charts/web[dev] charts/web[prod]charts/web/values-prod.yaml db/overlays/dev[dev] extra[]",
			"broken.yaml",
		},
		"a FluxInstance that syncs an artifact of this repository": {
			map[string]string{"clusters/prod/flux.yaml": "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, " +
				"metadata: {name: flux}, spec: {sync: {url: 'oci://registry.invalid/site', path: clusters/prod}}}"},
			[]string{"prod"}, "clusters/prod[prod]", "oci://registry.invalid/site, which is no Git remote",
		},
		"a test environment beside production, and an example": {
			map[string]string{"test/a.yaml": plain, "prod/a.yaml": plain, "examples/a/a.yaml": plain},
			[]string{"prod", "test"}, "prod[prod] test[test]", "commented out, each with the reason: examples/a",
		},
		"nothing": {nil, nil, "", "No snapshot was found"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for path, text := range test.files {
				if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
					t.Fatal("cannot write", path)
				}
			}
			drafted, err := Make(nil, test.contexts)
			if err != nil {
				t.Fatal(err)
			}
			read, err := config.Parse(config.FileName, []byte(drafted.Text()))
			if err != nil {
				t.Fatalf("%v\n%s", err, drafted.Text())
			}
			var got []string
			for _, input := range read.Inputs {
				got = append(got, fmt.Sprint(input.Path, input.Clusters, strings.Join(input.Values, ",")))
			}
			for _, c := range read.Clusters {
				if c.ArgoCD != nil {
					got = append(got, c.Name+"="+c.ArgoCD.Name+c.ArgoCD.Server)
				}
			}
			if doubts := strings.Join(drafted.Doubts, "\n"); strings.Join(got, " ") != test.want || !strings.Contains(doubts, test.doubt) {
				t.Errorf("got %q, with the doubts:\n%s", got, doubts)
			}
		})
	}
}

func TestTheExamplesAreValidOnceUncommented(t *testing.T) {
	read, err := config.Parse(config.FileName,
		[]byte(strings.ReplaceAll((&Draft{remotes: []string{"oci://a"}, webhooks: []string{"a"}}).Text(), "  # ", "  ")))
	if err != nil || len(read.Ignore)*len(read.EveryNode)*len(read.NodePools) != 1 ||
		len(read.APIServer)*len(read.Sources)*len(read.TrustedWebhooks) != 1 {
		t.Errorf("got %+v, %v", read, err)
	}
}
