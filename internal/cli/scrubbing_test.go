package cli

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/willrun/willrun/internal/audit"
	"github.com/willrun/willrun/internal/cis"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/report"
	"github.com/willrun/willrun/internal/scrub"
)

const canary = "Canary7f3a"

// planter fills a value of any type: each string with the canary, and each list and map with one item.
type planter struct {
	// exempt collects the fields that the scrubber is told to pass over.
	exempt map[string]bool
	// severity, unless it is empty, is given to the findings, since formats show more of one that they know.
	severity finding.Severity
}

func planted[T any](p planter) *T {
	value := new(T)
	p.plant(reflect.ValueOf(value).Elem())
	return value
}

func (p planter) plant(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(canary)
	case reflect.Int:
		value.SetInt(1)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		p.plant(value.Elem())
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		p.plant(value.Index(0))
	case reflect.Map:
		key, item := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		p.plant(key)
		p.plant(item)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, item)
	case reflect.Struct:
		p.plantFields(value)
	}
}

func (p planter) plantFields(value reflect.Value) {
	for i := range value.NumField() {
		field := value.Type().Field(i)
		if field.Tag.Get("scrub") == "-" {
			p.exempt[value.Type().String()+"."+field.Name] = true
		} else if strings.Contains(value.Type().PkgPath(), "willrun") {
			p.plant(reflect.NewAt(field.Type, value.Field(i).Addr().UnsafePointer()).Elem())
		}
	}
	switch own := value.Addr().Interface().(type) {
	case *finding.Finding:
		if p.severity != "" {
			own.Severity, own.Suppressed, own.CausedBy = p.severity, finding.Suppression{}, finding.Object{}
		}
	case *finding.Cluster:
		if p.severity != "" {
			own.Error = ""
		}
	}
}

// way is one command's way from its result to its output.
type way struct {
	name    string
	formats []string
	deliver func(*cobra.Command, outputFlags, planter) error
}

var ways = []way{
	{"one cluster", report.Formats, func(cmd *cobra.Command, o outputFlags, p planter) error {
		return o.deliver(cmd, planted[finding.Cluster](p))
	}},
	{"a fleet", report.Formats, func(cmd *cobra.Command, o outputFlags, p planter) error {
		return o.deliver(cmd, planted[finding.Cluster](p), planted[finding.Cluster](p))
	}},
	{"audit", append(slices.Clone(report.Formats), "policyreport"), func(cmd *cobra.Command, o outputFlags, p planter) error {
		return (&auditFlags{output: o}).deliver(cmd, planted[audit.Report](p))
	}},
	{"cis report", report.Formats, func(cmd *cobra.Command, o outputFlags, p planter) error {
		return (&cisReportFlags{cisFlags: &cisFlags{}, output: o}).deliver(cmd, planted[cis.Report](p))
	}},
	{"fix", []string{"text", "json"}, func(cmd *cobra.Command, o outputFlags, p planter) error {
		return (&fixFlags{scrubber: o.scrubber, format: o.format}).deliver(cmd, planted[fix.Result](p))
	}},
	{"cis plan", []string{"text"}, func(cmd *cobra.Command, o outputFlags, p planter) error {
		plan := planted[cis.Plan](p)
		// The Jobs are printed whole.
		scans := reflect.ValueOf(plan).Elem().FieldByName("scans")
		reflect.NewAt(scans.Type(), scans.Addr().UnsafePointer()).Elem().SetZero()
		return (&cisPlanFlags{cisFlags: &cisFlags{}, scrubber: o.scrubber}).deliver(cmd, plan)
	}},
}

// written returns what a command prints in a format, and what it writes to a file of --report.
func (e way) written(t *testing.T, scrubber *scrub.Scrubber, format string, p planter) string {
	t.Helper()
	var printed bytes.Buffer
	cmd, path := &cobra.Command{Use: "willrun"}, filepath.Join(t.TempDir(), "report")
	cmd.SetOut(&printed)
	cmd.SetErr(&printed)
	output := addOutputFlags(cmd, scrubber, "policyreport")
	if err := cmd.ParseFlags([]string{"-o", format, "--report", format + "=" + path}); err != nil {
		t.Fatal(err)
	}
	if err := e.deliver(cmd, output, p); err != nil && !errors.As(err, new(exitCode)) {
		t.Fatal(err)
	}
	file, _ := os.ReadFile(path) // Not every command has --report.
	return printed.String() + string(file)
}

func TestNoFieldOfAResultShowsASecretInAnyFormat(t *testing.T) {
	exempt := map[string]bool{}
	for _, e := range ways {
		for _, format := range e.formats {
			t.Run(e.name+"/"+format, func(t *testing.T) {
				unscrubbed := ""
				for _, severity := range []finding.Severity{"", finding.Error} {
					p := planter{exempt, severity}
					unscrubbed += e.written(t, nil, format, p)
					shown := e.written(t, newScrubber([]string{"--password", canary}), format, p)
					if strings.Contains(strings.ToLower(shown), strings.ToLower(canary)) {
						t.Error(shown)
					}
				}
				if !strings.Contains(unscrubbed, canary) {
					t.Errorf("the canary does not show even without a scrubber:\n%s", unscrubbed)
				}
			})
		}
	}
	// The script secrets.txtar covers an audit's violations. The others are files and manifests, which stay whole.
	want := []string{"audit.Constraint.byNamespace", "cis.scan.host", "cis.scan.job", "fix.Result.changed"}
	if got := slices.Sorted(maps.Keys(exempt)); !slices.Equal(got, want) {
		t.Errorf("the scrubber passes over %v, want %v", got, want)
	}
}

func TestAFingerprintTestsNoGuess(t *testing.T) {
	fingerprintWith := func(password string) string {
		result := &finding.Cluster{Findings: []finding.Finding{{Object: finding.Object{Kind: "Pod", Name: "db-" + password}}}}
		result.Finish()
		return scrub.Value(newScrubber([]string{"--password", password}), result).Findings[0].Fingerprint
	}
	if one, other := fingerprintWith("swordfish"), fingerprintWith("tangerine"); one != other || one == "" {
		t.Errorf("the fingerprints are %q and %q", one, other)
	}
}

func TestOnlyATerminalGetsALogThatCannotBeScrubbed(t *testing.T) {
	found := finding.Finding{Code: finding.CrashLoop, Severity: finding.Error, Object: finding.Object{Kind: "Pod", Name: "db"}}
	found.TerminalLog, found.LogLeftOut = []string{canary}, "It is left out."
	result := finding.Report{Clusters: []*finding.Cluster{{Name: "lab", Findings: []finding.Finding{found}}}}
	result.Clusters[0].Finish()
	for _, format := range report.Formats {
		for _, private := range []bool{false, true} {
			var out strings.Builder
			if err := report.Write(&out, format, result, report.Options{Style: report.Style{Private: private}}); err != nil {
				t.Fatal(err)
			}
			shows := private && format == "text"
			if strings.Contains(out.String(), canary) != shows || strings.Contains(out.String(), "It is left out") == shows {
				t.Errorf("%s, private %t:\n%s", format, private, out.String())
			}
		}
	}
}
