package helm_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	. "github.com/willrun/willrun/internal/testenv/plantest"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func wantVersion(t *testing.T, want string, args ...string) *render.Plan {
	t.Helper()
	plan := RenderClean(t, args...)
	WantField(t, plan, "ConfigMap/web", "data.version", want)
	return plan
}

func TestChartFromRepository(t *testing.T) {
	Tree(t)
	server := rendertest.ChartRepository(t, "web", "1.0.0", "1.4.0", "2.0.0", "3.0.0-rc.1")
	WantSource(t, wantVersion(t, "2.0.0", "web", "--repo", server.URL), "ConfigMap/web", "", "web-2.0.0/templates/version.yaml")
	wantVersion(t, "1.4.0", "web", "--repo", server.URL+"/", "--version", "^1")
	wantVersion(t, "3.0.0-rc.1", "web", "--repo", server.URL, "--devel")
	wantVersion(t, "1.0.0", server.URL+"/web-1.0.0.tgz")
	WantError(t, "no such version; its newest is 3.0.0-rc.1", "web", "--repo", server.URL, "--version", "9")
	WantError(t, "no chart of that name", "wbe", "--repo", server.URL)
	WantError(t, "404", "web", "--repo", server.URL+"/elsewhere")

	before := server.Requests.Load()
	wantVersion(t, "1.4.0", "web", "--repo", server.URL, "--version", "1.4.0")
	WantNote(t, wantVersion(t, "2.0.0", "web", "--repo", server.URL, "--offline"), "cached version 2.0.0")
	wantVersion(t, "1.0.0", server.URL+"/web-1.0.0.tgz", "--offline")
	WantGap(t, MustRender(t, "web", "--repo", server.URL, "--version", "1.0.0", "--offline", "--set", "a=b"), "chart web 1.0.0",
		"--offline")
	if server.Requests.Load() != before {
		t.Error("the server was asked for what is cached, or under --offline")
	}
}

func TestRepositoryCredentials(t *testing.T) {
	Tree(t)
	server := rendertest.ChartRepository(t, "web", "1.0.0")
	server.RequireLogin("reader", "hunter2")
	WantError(t, "401", "web", "--repo", server.URL)
	wantVersion(t, "1.0.0", "web", "--repo", server.URL, "--username", "reader", "--password", "hunter2")
	_, err := RenderOn(t, Target(), "", "web", "--repo", "http://reader:wrong-word@"+server.Host())
	if err == nil || strings.Contains(err.Error(), "wrong-word") {
		t.Errorf("error %v", err)
	}

	rendertest.Write(t, os.Getenv("HELM_CONFIG_HOME"),
		"-- repositories.yaml --\nrepositories:\n- {name: team, username: reader, password: hunter2, url: '"+server.URL+"'}\n")
	wantVersion(t, "1.0.0", "team/web")
	wantVersion(t, "1.0.0", "web", "--repo", server.URL)
}

func TestChartFromRegistry(t *testing.T) {
	Tree(t)
	registry := rendertest.NewRegistry(t, false)
	digest := registry.PushChart(t, "web", "1.0.0")
	registry.PushChart(t, "web", "1.1.0+build.7")
	registry.PushChart(t, "web", "2.0.0")
	chart := "oci://" + registry.Host() + "/charts/web"
	wantVersion(t, "2.0.0", chart, "--plain-http")
	wantVersion(t, "1.1.0+build.7", chart, "--plain-http", "--version", "1.x")
	wantVersion(t, "1.0.0", chart+":1.0.0", "--plain-http")
	wantVersion(t, "1.0.0", chart+"@"+digest, "--plain-http")
	WantError(t, "the registry has no 7.0.0", chart+":7.0.0", "--plain-http")
	WantError(t, "--version asks for 2.0.0", chart+":1.0.0", "--version", "2.0.0")
	registry.Close()
	wantVersion(t, "1.0.0", chart+"@"+digest, "--offline")
	WantGap(t, MustRender(t, chart+":3.0.0", "--offline"), "chart web 3.0.0")
}

func TestRegistryWithTLSAndDockerLogin(t *testing.T) {
	Tree(t)
	registry := rendertest.NewRegistry(t, true)
	registry.PushChart(t, "web", "1.0.0")
	registry.RequireLogin("reader", "hunter2")
	chart, authority := "oci://"+registry.Host()+"/charts/web", registry.CAFile(t)
	WantError(t, "certificate", chart)
	WantError(t, "credential", chart, "--ca-file", authority)
	wantVersion(t, "1.0.0", chart, "--insecure-skip-tls-verify", "--username", "reader", "--password", "hunter2")
	rendertest.Write(t, os.Getenv("DOCKER_CONFIG"), fmt.Sprintf("-- config.json --\n{\"auths\": {%q: {\"auth\": %q}}}\n",
		registry.Host(), base64.StdEncoding.EncodeToString([]byte("reader:hunter2"))))
	wantVersion(t, "1.0.0", chart, "--ca-file", authority)
}

func TestDependencyUpdate(t *testing.T) {
	server := rendertest.ChartRepository(t, "web", "1.0.0", "1.1.0")
	Tree(t, EchoChart, `
-- top/Chart.yaml --
apiVersion: v2
name: top
version: 1.0.0
dependencies:
  - {name: echo, version: 1.0.0, repository: "file://../echo"}
  - {name: web, version: 1.x, repository: "`+server.URL+`"}
-- top/Chart.lock --
dependencies: [{name: web, version: 1.0.0}]
`)
	WantGap(t, MustRender(t, "top", "--dependency-update", "--offline"), "chart web 1.0.0", "a dependency of chart top")
	WantSource(t, wantVersion(t, "1.0.0", "top", "--dependency-update"), "ConfigMap/top", "", "echo/templates/echo.yaml")
	if _, err := os.Stat("top/charts"); err == nil {
		t.Error("the chart's folder was written to")
	}
}

func TestSchemaReferences(t *testing.T) {
	server := rendertest.ChartRepository(t, "web")
	server.Put("/schema.json", "application/json", []byte(`{"required": ["absent"]}`))
	schema := func(reference string) string {
		return "-- echo/values.schema.json --\n{\"$schema\": \"http://json-schema.org/draft-07/schema#\", \"$ref\": \"" + reference +
			"\"}\n"
	}
	wantUnchecked := func(plan *render.Plan, why string) {
		t.Helper()
		if len(plan.Findings) > 0 || len(plan.Gaps) != 1 || !strings.Contains(plan.Gaps[0].Why, why) || server.Requests.Load() > 0 {
			t.Errorf("findings %+v, gaps %+v, %d requests", plan.Findings, plan.Gaps, server.Requests.Load())
		}
	}
	Tree(t, EchoChart, schema("file:///no/such/schema.json"))
	wantUnchecked(MustRender(t, "echo"), "outside the chart")
	Tree(t, EchoChart, schema(server.URL+"/schema.json"))
	wantUnchecked(MustRender(t, "echo", "--offline"), "--offline")
	WantFinding(t, MustRender(t, "echo"), finding.ChartValuesInvalid, "echo/values.schema.json", "absent")
}
