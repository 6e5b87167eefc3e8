package helm

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/willrun/willrun/internal/render/install"
)

func TestYAMLIsConvertedAsByHelmHoweverOften(t *testing.T) {
	// The template changes what it gets, which must not reach the next caller.
	const text = `{{ $got := fromYaml .Values.text }}{{ printf "%#v" $got }} {{ toYaml $got }}
{{ toYaml .Values.text }} {{ toYaml .Values.absent }}
{{ range $got }}{{ if kindIs "map" . }}{{ set . "seen" (len .) }}{{ end }}{{ end }}{{ if $got }}{{ set $got "seen" (len $got) }}{{ end }}`
	chart := &chartv2.Chart{
		Metadata: &chartv2.Metadata{Name: "web"}, Templates: []*common.File{{Name: "templates/out", Data: []byte(text)}},
	}
	lines := []string{
		"a: 1", "a: 1.50", "b: {c: yes, d: [1, '2', {}]}", "e: |\n  two\n  lines", "- item", "null", "f: [", "7: <&>", "g: 2001-01-01", "",
		"h: 12345678901234567890", "i: []", "j: " + strings.Repeat("long ", longestCachedText/4),
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 400 {
		given := lines[random.IntN(len(lines))] + "\n" + lines[random.IntN(len(lines))]
		render := func(e engine.Engine) string {
			return fmt.Sprint(e.Render(chart, common.Values{"Values": map[string]any{"text": given}}))
		}
		if got, want := render(engine.Engine{CustomTemplateFuncs: TemplateFuncs(install.Target{})}), render(engine.Engine{}); got != want {
			t.Fatalf("%q gives\n%s\nand with Helm\n%s", given, got, want)
		}
	}
}
