package cli

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cis"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

// This shows that no conversion forgets a text, and that the test of the scrubber plants its canary in each.
func TestEveryTextOfTheJSONComesFromItsResult(t *testing.T) {
	p := planter{exempt: map[string]bool{}}
	documents := []any{reportv1.ReportOf(*planted[finding.Report](p)), planted[fix.Result](p).JSON(), planted[cis.Report](p).JSON()}
	for _, document := range documents {
		text, err := json.Marshal(document)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range jsonFields("@this", reflect.TypeOf(document)) {
			words := strings.Fields(line)
			if got := gjson.GetBytes(text, strings.ReplaceAll(words[1], "[]", ".0")); words[2] == "string" && got.Str != canary {
				t.Errorf("%T: %s is %q", document, words[1], got.Raw)
			}
		}
	}
}
