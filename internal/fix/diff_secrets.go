package fix

import (
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// secretValues are those of the Secrets that the checks have sent, in every spelling.
func secretValues(checks ...*outcome) (values []string) {
	for _, seen := range checks {
		for _, step := range seen.plan.Steps {
			for _, object := range step.Objects {
				values = append(values, redact.SecretForms(object.GVK.GroupKind(), object.JSON)...)
			}
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return slices.Contains([]string{"", "true", "false", "null"}, value) })
}

// diffLine takes a line of YAML or JSON in a diff apart: what comes before the value, the key among that, and the value.
var diffLine = regexp.MustCompile(`^([-+ ]\s*(?:- )*(?:["']?([\w./-]+)["']?:\s+)?)(.*?)\s*$`)

// credentialKey is wider than the names that redact goes by, since here the value is in a Secret too.
var credentialKey = regexp.MustCompile(`(?i)passw|secret|token|key|credential`)

// withoutSecrets blanks the lines of a diff that hold a Secret's value. They start with "!", which no diff's line does,
// so that `git apply` refuses the whole patch and never writes the blank into a file.
func withoutSecrets(diff string, secrets []string) string {
	lines := slices.Collect(strings.Lines(diff))
	const header = 2
	for i := header; i < len(lines) && len(secrets) > 0; i++ {
		if parts := diffLine.FindStringSubmatch(lines[i]); parts != nil && holdsSecret(parts[2], parts[3], secrets) {
			lines[i] = "!" + parts[1] + redact.Blank + "\n"
		}
	}
	return strings.Join(lines, "")
}

// holdsSecret is true of a Secret's whole value, of a text with a long one in it, and of a credential or a long line
// that a chart has put into a larger value, such as a URL or a key file.
func holdsSecret(key, written string, secrets []string) bool {
	const short, long, longLine = 4, 8, 32
	uncommented, _, _ := strings.Cut(written, " #")
	value := strings.Trim(uncommented, `"', `)
	mayBePart := len(value) >= short && credentialKey.MatchString(key) || len(value) >= longLine
	return slices.ContainsFunc(secrets, func(secret string) bool {
		return value == secret && (len(value) >= short || credentialKey.MatchString(key)) ||
			len(secret) >= long && strings.Contains(written, secret) ||
			mayBePart && value != "true" && value != "false" && strings.Contains(secret, value)
	})
}
