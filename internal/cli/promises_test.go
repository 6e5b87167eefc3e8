package cli

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/willrun/willrun/internal/finding"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

const promisedFile = "testdata/frozen/interface.txt"

var addPromises = flag.Bool("add-promises", false, "add what is new to "+promisedFile)

// offered lists what a script may rely on, one thing to a line.
func offered() []string {
	lines := []string{fmt.Sprintf("exit runs=%d fails=%d trouble=%d unchecked=%d", exitRuns, exitFails, exitTrouble, exitUnchecked)}
	for _, cmd := range allCommands() {
		lines = append(lines, "command "+cmd.CommandPath())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			name := "flag " + cmd.CommandPath() + " --" + f.Name
			lines = append(lines, name+" "+f.Value.Type())
			if f.Shorthand != "" {
				lines = append(lines, name+" -"+f.Shorthand)
			}
			if words, isChoice := f.Value.(*choice); isChoice {
				lines = append(lines, name+" default "+f.DefValue)
				for _, word := range words.allowed {
					lines = append(lines, name+"="+word)
				}
			}
		})
	}
	for _, entry := range finding.Catalogue() {
		lines = append(lines, "code "+string(entry.Code))
	}
	for path, value := range map[string]any{
		"check": reportv1.Report{}, "fix": reportv1.Fix{}, "cis": reportv1.CIS{}, "audit": reportv1.Audit{},
	} {
		lines = append(lines, jsonFields(path, reflect.TypeOf(value))...)
	}
	return lines
}

func jsonFields(path string, of reflect.Type) (lines []string) {
	switch {
	case of.Kind() == reflect.Pointer:
		return jsonFields(path, of.Elem())
	case of.Kind() == reflect.Slice:
		return jsonFields(path+"[]", of.Elem())
	case of.Kind() != reflect.Struct || of.Implements(reflect.TypeFor[json.Marshaler]()):
		return []string{"json " + path + " " + strings.TrimRight(of.Kind().String(), "0123456789")}
	}
	for field := range of.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			lines = append(lines, jsonFields(path, field.Type)...)
		default:
			lines = append(lines, jsonFields(path+"."+name, field.Type)...)
		}
	}
	return lines
}

func TestWhatScriptsRelyOnIsStillThere(t *testing.T) {
	text, err := os.ReadFile(promisedFile)
	if err != nil {
		t.Fatal(err)
	}
	promised, today := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), offered()
	if *addPromises {
		promised = slices.Compact(slices.Sorted(slices.Values(append(promised, today...))))
		if err := os.WriteFile(promisedFile, []byte(strings.Join(promised, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if len(promised) == 0 {
		t.Errorf("%s is empty", promisedFile)
	}
	for _, line := range promised {
		if !slices.Contains(today, line) {
			t.Errorf("removed or changed: %s", line)
		}
	}
}

func TestEveryFormatHasAFrozenSample(t *testing.T) {
	_, table, _ := strings.Cut(manualPages(t)["compatibility.md"], "| Format | Version | Frozen sample")
	rows := regexp.MustCompile(`(?m)^\| .*`).FindAllString(table, -1)
	if len(rows) == 0 {
		t.Fatal("docs/reference/compatibility.md has no table of formats")
	}
	for _, row := range rows {
		cells := strings.Split(row, "|")
		version, pattern := strings.Trim(cells[2], " `"), strings.Trim(cells[3], " `")
		samples, _ := filepath.Glob(filepath.Join("..", pattern))
		if len(samples) == 0 {
			t.Errorf("%s has no sample %s", cells[1], pattern)
		}
		bare := strings.NewReplacer(`"`, "", " ", "")
		for _, sample := range samples {
			if text, err := os.ReadFile(sample); err != nil || !strings.Contains(bare.Replace(string(text)), bare.Replace(version)) {
				t.Errorf("%s does not say %s (%v)", sample, version, err)
			}
		}
	}
}
