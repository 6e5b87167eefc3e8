package profile

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestThePageListsTheProfiles(t *testing.T) {
	const path = "../../docs/reference/profiles.md"
	tables := regexp.MustCompile(`(?s)(<!-- (\w+): [^>]*-->\n).*?<!-- end -->`)
	written := string(must(os.ReadFile(path)))
	page := tables.ReplaceAllStringFunc(written, func(old string) string {
		parts := tables.FindStringSubmatch(old)
		table := "\n| Profile | What it knows |\n|---|---|\n"
		for _, p := range BuiltIn().All() {
			summary := strings.NewReplacer("|", `\|`, "<", `\<`).Replace(strings.TrimSpace(p.About().Summary))
			if operator, isOperator := p.(*Operator); isOperator && operator.Proved != "" {
				summary += " Proved at " + operator.Proved + "."
			}
			if p.About().Kind == parts[2] {
				table += fmt.Sprintf("| `%s` | %s |\n", p.About().Name, summary)
			}
		}
		return parts[1] + table + "\n<!-- end -->"
	})
	if *updateDocs {
		if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if page != written || !tables.MatchString(written) {
		t.Error("docs/reference/profiles.md is out of date: run `make docs`")
	}
}
