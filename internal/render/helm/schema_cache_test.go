package helm

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
)

func TestASchemaThatIsCompiledOnceJudgesAsHelmDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	rules := []string{
		`{"type": "integer", "minimum": 1}`, `{"type": "string", "pattern": "^a"}`, `{"enum": [true, "a"]}`, `{"$ref": "#/$defs/list"}`,
		`{"$ref": "urn:example:unknown"}`, `{"$ref": "#/nowhere"}`, `{"type": "object", "additionalProperties": false}`, `{"type": 7}`, `{`,
	}
	samples := []any{0.0, int64(2), 1.5, "a", "b", true, nil, []any{"a"}, map[string]any{}, map[string]any{"a": 1.0}}
	accepted := 0
	const trials = 300
	for range trials {
		schema := fmt.Appendf(nil, `{"$defs": {"list": {"type": "array"}}, "properties": {"one": %s}}`, rules[random.IntN(len(rules))])
		values := map[string]any{"one": samples[random.IntN(len(samples))]}
		got, want := validateAgainst(values, schema), commonutil.ValidateAgainstSingleSchema(values, schema)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s on %v: got %v, want %v", schema, values, got, want)
		}
		if want == nil {
			accepted++
		}
	}
	if accepted == 0 || accepted == trials {
		t.Errorf("Helm accepts %d of %d", accepted, trials)
	}
}

func TestASchemasReferenceIsFetchedOnce(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte(`{"required": ["image"]}`))
	}))
	defer server.Close()
	schema := fmt.Appendf(nil, `{"$ref": %q}`, server.URL)
	for range 3 {
		if err := validateAgainst(map[string]any{"image": "web"}, schema); err != nil {
			t.Fatal(err)
		}
	}
	if requests.Load() != 1 || validateAgainst(map[string]any{}, schema) == nil {
		t.Errorf("%d requests, or it accepts what the reference refuses", requests.Load())
	}
}
