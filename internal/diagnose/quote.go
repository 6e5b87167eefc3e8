package diagnose

import (
	"regexp"
	"strings"

	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

const longestQuote = 700

var (
	// messageWrapping is what the cluster puts around a cause, and differs from one try to the next.
	messageWrapping = regexp.MustCompile(
		`\(combined from similar events\): |rpc error: code = \w+ desc = | (no new claims to deallocate, )?preemption: .*`)
	// aboutConfig keeps "secret \"name\" not found" from passing for an assignment of a credential.
	aboutConfig = regexp.MustCompile(`(?i)(secret|token): ((?:secret|configmap|failed|timed|couldn't|object|unexpected|401|403)\b)`)
)

// quote makes the cluster's own words fit for a report: one line, of bounded length, with no credential.
func quote(text string) string {
	text = messageWrapping.ReplaceAllString(prose.OneLine(text), "")
	return shorten(credential.Hide(aboutConfig.ReplaceAllString(text, "$1, $2")), longestQuote)
}

// withDetail puts the cluster's message, if there is one, after a summary.
func withDetail(summary, message string) string {
	return strings.TrimSuffix(summary+": "+quote(message), ": ")
}

func shorten(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}

// rule gives a code to the messages that match. The cluster reports these causes only in words.
type rule struct {
	pattern *regexp.Regexp
	code    finding.Code
}

func codeFor(message string, rules []rule, otherwise finding.Code) finding.Code {
	for _, r := range rules {
		if r.pattern.MatchString(message) {
			return r.code
		}
	}
	return otherwise
}
