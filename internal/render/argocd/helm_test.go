package argocd

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/willrun/willrun/internal/testenv/mangle"
)

func TestAnEscapedParameterReachesTheChartWhole(t *testing.T) {
	mangle.Each(t, 2000, []string{`[{"key": "a", "operator": "Exists"}, {"key": "b"}]`, `a,b=c,,d`, `a\,b,c`, `{a,b}`},
		func(value string) error {
			escaped := escapeCommas(value)
			if again := escapeCommas(escaped); again != escaped {
				return fmt.Errorf("%q is escaped again, to %q", escaped, again)
			}
			// Helm reads a list in braces, takes any other backslash away, and replaces what is no UTF-8.
			plain := strings.ReplaceAll(value, `\,`, ",")
			if strings.HasPrefix(value, "{") || strings.Contains(plain, `\`) || !utf8.ValidString(plain) {
				return nil
			}
			if parsed, err := strvals.ParseString("key=" + escaped); err != nil || parsed["key"] != plain || len(parsed) != 1 {
				return fmt.Errorf("the chart gets %q (%w)", parsed, err)
			}
			return nil
		})
}
