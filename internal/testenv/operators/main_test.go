package operators

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/cli"
	"github.com/willrun/willrun/internal/profile"
)

var (
	withOperators = flag.Bool("operators", false, "run the real operators")
	dumps         = flag.String("dumps", "", "a `folder` that gets each scenario's cluster, for willrun profiles compare --snapshot")
)

// asWillrunEnv makes the test program the command.
const asWillrunEnv = "WILLRUN_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asWillrunEnv) != "" {
		os.Exit(cli.Main())
	}
	if flag.Parse(); !*withOperators {
		os.Exit(m.Run())
	}
	code, err := isolated(m.Run)
	if err != nil {
		fmt.Fprintln(os.Stderr, "operators:", err)
		code = 1
	}
	os.Exit(code)
}

func TestAProfileIsProvedAtTheVersionThatRuns(t *testing.T) {
	module := read(t, "../../../tools/operators/go.mod")
	for _, p := range profile.BuiltIn().All() {
		known, isOperator := p.(*profile.Operator)
		o, runs := operators[p.About().Name]
		if !isOperator || known.Proved == "" && !runs {
			continue
		} else if known.Proved == "" || !runs {
			t.Errorf("%s: it is proved at %q, and make profiles-check runs it: %t", known.Name, known.Proved, runs)
			continue
		}
		pin := "\t" + o.module + " v" + known.Proved
		if o.module != "" && !regexp.MustCompile(regexp.QuoteMeta(pin)+`\s`).MatchString(module) {
			t.Errorf("%s is proved at %s, which tools/operators/go.mod does not require", known.Name, known.Proved)
		}
		files, _ := filepath.Glob(filepath.Join("testdata", known.Name, "*.yaml"))
		if len(files) == 0 {
			t.Errorf("%s has no scenario", known.Name)
		}
		for _, file := range files {
			if text := read(t, file); o.module != "" && !strings.Contains(text, known.Proved) {
				t.Errorf("%s: the operator's image is not of the version %s", file, known.Proved)
			}
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
