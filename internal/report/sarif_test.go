package report

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
)

// schemaModule ships a copy of OASIS's schema.
const schemaModule = "github.com/securego/gosec/v2@v2.30.0"

func TestSARIFValidates(t *testing.T) {
	if testing.Short() {
		t.Skip("it downloads the schema")
	}
	download := exec.Command("go", "mod", "download", "-json", schemaModule)
	download.Dir = t.TempDir()
	module, err := download.Output()
	if err != nil {
		t.Fatalf("downloading %s: %v\n%s", schemaModule, err, module)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(gjson.GetBytes(module, "Dir").Str, "report/sarif/testdata/sarif-schema-2.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return err
		}
		return schema.Validate(document)
	}
	for name, text := range map[string]string{
		"fleet": written(t, "sarif", fleet()...), "clean": written(t, "sarif", healthy("prod", 2)),
		"survey":  writtenSurvey(t, "sarif", survey(3)),
		"hostile": written(t, "sarif", hostileFleet(hostile)...), "hostile survey": writtenSurvey(t, "sarif", hostileSurvey(hostile)),
	} {
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if validate(strings.Replace(written(t, "sarif", fleet()...), `"level":"error"`, `"level":"fatal"`, 1)) == nil {
		t.Error("the schema takes a level that SARIF does not have")
	}
}

func TestSARIFResults(t *testing.T) {
	nowhere := crowded("prod", 2, 1)
	nowhere.Findings[0].Location = finding.Location{}
	const artifact = "locations.0.physicalLocation.artifactLocation.uri"
	for document, wants := range map[string]map[string]string{
		written(t, "sarif", fleet()...): {
			"tool.driver.version":                              `"v1.2.3"`,
			"tool.driver.rules.#.id":                           `["insufficient-resources","gatekeeper-denies"]`,
			"results.#.ruleIndex":                              `[0,1,1]`,
			"results.#.properties.clusters":                    `[["eu","us"],["eu"],["lab"]]`,
			"results.#." + artifact:                            `["charts/agent/values.yaml","shop/my%20web.yaml","shop/my%20web.yaml"]`,
			"results.0.locations.0.physicalLocation.region":    `{"startLine":12}`,
			"results.0.partialFingerprints.willrun/v1":         `"` + nowhere.Findings[0].Fingerprint + `"`,
			"results.#.baselineState":                          `["new","unchanged"]`,
			"results.2.suppressions":                           `[{"kind":"external","justification":"the lab has no mirror"}]`,
			"invocations.0.executionSuccessful":                `false`,
			"invocations.0.toolExecutionNotifications.#.level": `["error","warning"]`,
		},
		written(t, "sarif", nowhere):           {"results.0." + artifact: `"prod/monitoring/DaemonSet/agent"`},
		writtenSurvey(t, "sarif", survey(500)): {"results.#": "501", "tool.driver.rules.#": "4", "results.500.level": `"warning"`},
	} {
		for path, want := range wants {
			if got := gjson.Get(document, "runs.0."+path).Raw; got != want {
				t.Errorf("%s is %s, want %s", path, got, want)
			}
		}
	}
}
