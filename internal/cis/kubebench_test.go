package cis

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/testenv/mangle"
)

const (
	masterSection = `{"id":"1","version":"cis-1.12","node_type":"master","tests":[{"section":"1.1","results":[` +
		`{"test_number":"1.1.1","status":"PASS"},{"test_number":"1.1.2","status":"FAIL","reason":"failed to run: ` +
		`\"stat\""}]}],"total_pass":1,"total_fail":1}`
	nodeSection = `{"id":"4","version":"cis-1.12","node_type":"node","tests":[{"section":"4.2","results":[` +
		`{"test_number":"4.2.1","status":"WARN","actual_value":"{\"id\": ` +
		`1}"},{"test_number":"4.2.2","status":"INFO"}]}],"total_pass":0,"total_fail":0}`
	withoutTotals = "[" + masterSection + "," + nodeSection + "]"
	withTotals    = `{"Controls":` + withoutTotals + `,"Totals":{"total_pass":1,"total_fail":1}}`
)

func described(sections []section) string {
	var words []string
	for _, s := range sections {
		for _, o := range s.results {
			words = append(words, fmt.Sprintf("%s/%s=%s,%t", s.target, o.control.Value().id, o.state, o.auditFailed))
		}
	}
	return strings.Join(words, " ")
}

func TestEveryLayoutReadsAlike(t *testing.T) {
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(withTotals), "", "  "); err != nil {
		t.Fatal(err)
	}
	for name, log := range map[string]string{
		"with totals":      withTotals + "\n",
		"without totals":   withoutTotals,
		"a line a section": masterSection + "\n" + nodeSection + "\n",
		"indented":         indented.String(),
		"among other lines": "Warning: Kubernetes version was not auto-detected\n" + `{"id":"a logger's line"}` + "\n[WARN] unable\n" +
			withTotals + "\ndone\n",
		"with timestamps": "2026-01-01T00:00:00Z " + masterSection + "\n2026-01-01T00:00:01Z " + nodeSection,
	} {
		const want = "master/1.1.1=PASS,false master/1.1.2=FAIL,true node/4.2.1=WARN,false node/4.2.2=INFO,false"
		if sections, err := readKubeBench([]byte(log)); err != nil || described(sections) != want {
			t.Errorf("%s: %s, %v", name, described(sections), err)
		}
	}
}

func TestALogThatIsCutAnywhereGivesNoResult(t *testing.T) {
	for _, whole := range []string{withTotals, withoutTotals} {
		for at := 1; at < len(whole); at++ {
			for _, end := range []string{"", "\n"} {
				if _, err := readKubeBench([]byte(whole[:at] + end)); !errors.Is(err, errCutOff) {
					t.Fatalf("%q: %v", whole[:at]+end, err)
				}
			}
			if sections, err := readKubeBench([]byte(whole[at:])); err == nil {
				t.Fatalf("%q gives %s", whole[at:], described(sections))
			}
		}
	}
}

func TestWhatIsNoResultIsNamed(t *testing.T) {
	for log, want := range map[string]string{
		" \n":                                             "is empty",
		"[INFO] 4 Worker\n[FAIL] 4.2.1 Ensure":            "run it with --json",
		"starting\nunable to find a benchmark":            `ends in "unable to find a benchmark"`,
		`{"Controls":null,"Totals":{}}`:                   "lists no control",
		`{"Controls":"none"}`:                             "not laid out as kube-bench's",
		strings.Replace(withTotals, "INFO", "SKIPPED", 1): `unknown status "SKIPPED"`,
		strings.Replace(withTotals, "FAIL", "PASS", 1):    "counts 1 failed controls in its total and lists 0",
	} {
		if _, err := readKubeBench([]byte(log)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", log, err, want)
		}
	}
}

func TestDamagedLogsGiveAResultOrACause(t *testing.T) {
	mangle.Each(t, 2000, []string{withTotals, withoutTotals, masterSection + "\n" + nodeSection}, func(log string) error {
		if sections, err := readKubeBench([]byte(log)); (err == nil) == (len(sections) == 0) {
			return errors.Join(fmt.Errorf("%d sections", len(sections)), err)
		}
		return nil
	})
}
