package report

import (
	"regexp"

	"github.com/tidwall/gjson"
)

const policyReportStart = `\A---\napiVersion: wgpolicyk8s.io/.*\n.*\nmetadata: .*"app.kubernetes.io/managed-by":"willrun"`

// marks are what only a report of willrun's has, by format. Text and annotations have none.
var marks = map[string]func(text []byte) bool{
	"json": func(text []byte) bool {
		found := gjson.GetManyBytes(text, "schemaVersion", "clusters", "cluster")
		return found[0].Type == gjson.Number && (found[1].IsArray() || found[2].Type == gjson.String)
	},
	"sarif":        func(text []byte) bool { return gjson.GetBytes(text, "runs.0.tool.driver.name").Str == "willrun" },
	"junit":        regexp.MustCompile(`\A<\?xml.*\?>\s*<testsuites name="willrun`).Match,
	"markdown":     regexp.MustCompile(`\A<!-- willrun`).Match,
	"html":         regexp.MustCompile(`(?s)\A\s*<!DOCTYPE html>.*?<title>willrun`).Match,
	"policyreport": regexp.MustCompile(policyReportStart).Match,
}

// IsEarlier reports whether a text is a report of willrun's in a format, and whether that format lets one tell.
func IsEarlier(format string, text []byte) (is, known bool) {
	mark, known := marks[format]
	return known && mark(text), known
}
