package fix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix/files"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/yamledit"
)

const webText = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  minReadySeconds: 1
  template: {spec: {containers: [{name: web, image: web}]}}
`

func planOf(t *testing.T, file, text string) *render.Plan {
	t.Helper()
	objects, err := manifest.Reader{}.Parse(file, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return render.NewPlan(install.Step{Objects: objects})
}

func TestWhichWayIsTakenAndWhereItIsWritten(t *testing.T) {
	replicas := remedy.Goal{Field: yamledit.Path{"spec", "replicas"}, Want: 7}
	seconds := remedy.Goal{Field: yamledit.Path{"spec", "minReadySeconds"}, Want: 7}
	// An installer sends another number of replicas than the file has, so an edit of that field would not arrive.
	overridden := strings.Replace(webText, "replicas: 1", "replicas: 2", 1)
	for name, test := range map[string]struct {
		sent     string
		isInFile bool
		ways     [][]remedy.Goal
		target   Target
		// edited is the line that the user's file gets.
		edited string
	}{
		"the first way, in the file":       {webText, true, [][]remedy.Goal{{replicas}, {seconds}}, ToSource, "replicas: 7"},
		"a later way that needs no patch":  {overridden, true, [][]remedy.Goal{{replicas}, {seconds}}, ToSource, "minReadySeconds: 7"},
		"a patch for an overridden field":  {overridden, true, [][]remedy.Goal{{replicas}}, ToPatch, ""},
		"a patch for only that field":      {overridden, true, [][]remedy.Goal{{replicas, seconds}}, ToPatch, "minReadySeconds: 7"},
		"a patch for an object of no file": {webText, false, [][]remedy.Goal{{replicas}, {seconds}}, ToPatch, ""},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			file := filepath.Join(folder, "web.yaml")
			d := &draft{files: files.New(), patches: map[finding.Object]map[string]any{}, claims: map[string]string{}}
			if d.base = d.files; test.isInFile {
				if err := os.WriteFile(file, []byte(webText), 0o600); err != nil {
					t.Fatal(err)
				}
				if _, err := d.files.Read(file); err != nil {
					t.Fatal(err)
				}
			}
			f, change := &fixer{Job: Job{Out: filepath.Join(folder, "out")}}, &Change{}
			last := &checked{plan: planOf(t, file, test.sent)}
			if err := f.writeRemedy(d, last, remedy.Remedy{Object: web, Ways: test.ways}, change); err != nil {
				t.Fatal(err)
			}
			var edited []string
			for line := range strings.Lines(string(d.files.Text(file))) {
				if !strings.Contains(webText, line) {
					edited = append(edited, strings.TrimSpace(line))
				}
			}
			if got := strings.Join(edited, "; "); got != test.edited || change.Target != test.target {
				t.Errorf("the target is %s, and the file gets %q; want %s and %q", change.Target, got, test.target, test.edited)
			}
			if isPatched := d.patches[web] != nil; isPatched != (test.target == ToPatch) {
				t.Errorf("the patches are %v", d.patches)
			}
		})
	}
}
