package change

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
)

func TestOnlyUnusedSchemasAreDropped(t *testing.T) {
	crd := func(kind string) string {
		const schema = "schema: {openAPIV3Schema: {required: [spec]}}"
		return "---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, " +
			"spec: {group: shop.example, names: {kind: " + kind + "}, " +
			"versions: [{name: v1, " + schema + "}, {name: v2}, {" + schema + ", name: v3}]}}\n"
	}
	objects, err := manifest.Reader{}.Parse("all.yaml", []byte(crd("Shelf")+crd("Till")+"---\n{apiVersion: shop.example/v1, kind: Till}"))
	if err != nil {
		t.Fatal(err)
	}
	plan := render.NewPlan(install.Step{Objects: objects})
	DropUnusedSchemas(plan, cluster.New("test"))
	for i, want := range []string{`[["v1","v2","v3"],["object","object"],[]]`, `[["v1","v2","v3"],[],[["spec"],["spec"]]]`} {
		const parts = "spec.versions|[#.name,#.schema.openAPIV3Schema.type,#.schema.openAPIV3Schema.required]"
		if text := plan.Steps[0].Objects[i].JSON; !gjson.ValidBytes(text) || gjson.GetBytes(text, parts).Raw != want {
			t.Errorf("CRD %d is %s", i, text)
		}
	}
}
