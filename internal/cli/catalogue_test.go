package cli_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/explain"
	"github.com/willrun/willrun/internal/finding"
)

var updateDocs = flag.Bool("update-docs", false, "write docs/reference/findings.md from the catalogue")

func TestEveryCodeHasAPage(t *testing.T) {
	for _, entry := range finding.Catalogue() {
		if entry.Summary == "" || entry.Explanation == "" || entry.Advice == "" {
			t.Errorf("%s lacks a summary, an explanation or advice", entry.Code)
		}
		example := explain.ExampleOf(entry.Code)
		if diff := "\n" + strings.Join(example.Diff, "\n"); !strings.Contains(diff, "\n- ") || !strings.Contains(diff, "\n+ ") {
			t.Errorf("internal/explain/examples.txt has no failing and mended lines for %s", entry.Code)
		}
	}
}

func TestFindingsPageIsTheCatalogue(t *testing.T) {
	const path = "../../docs/reference/findings.md"
	page := "# Findings\n\nEach finding and each gap has a code, which keeps its meaning in every release. " +
		"`willrun explain CODE` prints the same text.\n" +
		"`make docs` writes this page from the catalogue in `internal/finding`.\n"
	gaps := "\n# Gaps\n\nA gap is something that willrun could not check. If it could stop the install, the verdict is `unknown`.\n"
	for _, entry := range finding.Catalogue() {
		explanation := strings.ReplaceAll(entry.Explanation, "\t", "")
		section := fmt.Sprintf("\n## %s\n\n%s\n\n%s\n\n**What to do:** %s\n", entry.Code, entry.Summary, explanation, entry.Advice)
		example := explain.ExampleOf(entry.Code)
		section += fmt.Sprintf("\n**Example:** %s\n\n```diff\n%s\n```\n", example.Situation, strings.Join(example.Diff, "\n"))
		if example.IsFixed {
			section += "\n" + finding.FixNote + "\n"
		}
		if entry.IsGap {
			gaps += section
		} else {
			page += section
		}
	}
	page += gaps
	if *updateDocs {
		if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if written, err := os.ReadFile(path); err != nil || string(written) != page {
		t.Errorf("docs/reference/findings.md is out of date: run `make docs` (%v)", err)
	}
}
