package render_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/render"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

// A limit is willrun's own, so it must never pass for the installer's failure, or for a file that is not there.
func TestALimitIsAnErrorWhoeverRenders(t *testing.T) {
	const counting = "-- echo/templates/count.yaml --\n{{ range until 2000000 }}{{ end }}\n"
	const inflating = "-- app/kustomization.yaml --\nhelmGlobals: {chartHome: ..}\nhelmCharts: [{name: echo}]\n"
	const invalid = "-- echo/values.schema.json --\n{\"required\": [\"absent\"]}\n"
	in := func(text string) string { return "-- in/a.yaml --\n" + text }
	elsewhere := ApplicationText("other", FromCharts)
	for name, test := range map[string]struct {
		files string
		args  []string
	}{
		"Helm":                        {"", []string{"echo"}},
		"Helm, past its schema":       {invalid, []string{"echo"}},
		"Kustomize":                   {inflating, []string{"app"}},
		"Argo CD, from a repository":  {in(ApplicationText("demo", FromCharts)), []string{"in"}},
		"Argo CD, from a folder":      {in(ApplicationText("demo", FromConfig+"echo")), []string{"in"}},
		"Argo CD, with Kustomize":     {inflating + in(ApplicationText("demo", FromConfig+"app")), []string{"in"}},
		"Argo CD, on its own cluster": {in(elsewhere), []string{"in", "--destination", "east"}},
		"Flux":                        {in(HelmRelease("web", "")), []string{"in"}},
	} {
		Tree(t, EchoChart, counting, test.files)
		if _, err := RenderOn(t, FluxTarget(t, ""), "", LocalSources(test.args...)...); !limit.IsExceeded(err) {
			t.Errorf("%s: got %v, want the limit", name, err)
		}
	}
}

func TestAFileThatIsTooLargeIsNotTakenForAbsent(t *testing.T) {
	options := render.Options{Offline: true, Sources: []string{ConfigURL + "=."}, ReadFile: func(path string) ([]byte, error) {
		if filepath.Base(path) == "large.yaml" {
			return nil, limit.Exceeded("%s is too large", path)
		}
		return os.ReadFile(path)
	}}
	for _, text := range []string{
		ApplicationText("demo", FromConfig+"echo\n  helm: {valueFiles: [/dir/large.yaml], ignoreMissingValueFiles: true}"),
		ApplicationText("demo", FromConfig+"dir"),
		FluxKustomization("apps", "dir", ""),
	} {
		Tree(t, EchoChart, "-- dir/large.yaml --\n"+InShop("a"), "-- app.yaml --\n"+text)
		if _, err := render.Render(t.Context(), []string{"app.yaml"}, options, Target()); !limit.IsExceeded(err) {
			t.Errorf("%s: got %v, want the limit", text, err)
		}
	}
}
