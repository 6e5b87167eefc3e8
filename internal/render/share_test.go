package render_test

import (
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

const lookingChart = `
-- web/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- web/templates/a.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  size: "{{ dig "data" "size" "none" (lookup "v1" "ConfigMap" "default" "size") }}"
  upgrade: "{{ .Release.IsUpgrade }}"
`

func TestClustersThatAnswerAlikeShareOneRender(t *testing.T) {
	Tree(t, lookingChart)
	sized := func(size string) install.Target {
		return Holding(t, Target(), "{apiVersion: v1, kind: ConfigMap, metadata: {name: size, namespace: default}, data: {size: "+size+"}}")
	}
	shared := &render.Shared{}
	want := func(target install.Target, size, upgrade string) {
		plan, err := render.Render(t.Context(), []string{"web"}, render.Options{Shared: shared}, target)
		if err != nil {
			t.Error(err)
		} else if text := string(plan.Steps[0].Objects[0].JSON); !strings.Contains(text, `"size":"`+size+`","upgrade":"`+upgrade) {
			t.Errorf("want size %s and upgrade %s in %s", size, upgrade, text)
		} else {
			// No other cluster may see this.
			plan.Steps[0].Objects[0] = nil
		}
	}
	wantRenders := func(count int) {
		t.Helper()
		if shared.Renders() != count {
			t.Errorf("%d renders, want %d", shared.Renders(), count)
		}
	}
	var clusters sync.WaitGroup
	for range 8 {
		target := sized("small")
		clusters.Go(func() { want(target, "small", "false") })
	}
	clusters.Wait()
	wantRenders(1)

	want(sized("large"), "large", "false")
	want(sized("large"), "large", "false")
	want(sized("small"), "small", "false")
	wantRenders(2)

	newer := sized("small")
	newer.APIVersions = append(newer.APIVersions, "example.com/v1")
	want(newer, "small", "false")
	wantRenders(3)

	for _, installed := range []bool{true, false} {
		target := sized("small")
		target.KubeVersion, target.Installed = "v1.35.0", func(install.Release) bool { return installed }
		want(target, "small", map[bool]string{true: "true", false: "false"}[installed])
	}
	wantRenders(5)
}

func TestEveryQuestionOfATargetIsRecorded(t *testing.T) {
	var target install.Target
	fields := reflect.ValueOf(&target).Elem()
	for _, field := range fields.Fields() {
		if field.Kind() == reflect.Func {
			field.Set(reflect.MakeFunc(field.Type(), nil))
		}
	}
	for field, value := range reflect.ValueOf(render.Recording(target)).Fields() {
		if value.Kind() == reflect.Func && value.IsNil() {
			t.Errorf("a shared render cannot ask %s", field.Name)
		}
	}
}

func TestEveryClusterIsToldOfTheLimitThatASharedRenderPassed(t *testing.T) {
	Tree(t, `
-- web/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- web/templates/a.yaml --
{{ range until 2000000 }}{{ end }}
`)
	shared := &render.Shared{}
	for range 2 {
		if _, err := render.Render(t.Context(), []string{"web"}, render.Options{Shared: shared}, Target()); !limit.IsExceeded(err) {
			t.Errorf("got %v, want the limit", err)
		}
	}
}
