package finding

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

var listIndex = regexp.MustCompile(`\[\d+\]`)

// fingerprint is stored in baselines and by code scanners, so what goes into it never changes. It leaves out what
// changes while the cause stays: the file and line, places in lists, the nodes, and the message, which is no contract.
func (f Finding) fingerprint() string {
	field := listIndex.ReplaceAllString(f.Field, "[]")
	if f.Stage == Schedule {
		// There the field is only a hint, and depends on which reason most nodes have today.
		field = ""
	}
	sum := sha256.Sum256([]byte(strings.Join([]string{
		string(f.Code), f.Object.Kind, f.Object.Namespace, f.Object.Name, field, f.valueAtFault(),
		f.Constraint.Kind, f.Constraint.Name, f.Rule + f.PolicyRule,
	}, "\x00")))
	return "v1:" + hex.EncodeToString(sum[:12])
}

// AfterScrub makes the fingerprint anew, since a digest of a name that is now hidden would let someone test a guess at it.
func (f *Finding) AfterScrub() {
	if f.Fingerprint != "" {
		f.Fingerprint = f.fingerprint()
	}
}

// valueAtFault is the value of a finding that is about nothing else. Whether a field is traced to its value may vary.
func (f Finding) valueAtFault() string {
	if f.Field != "" {
		return ""
	}
	return listIndex.ReplaceAllString(f.Value, "[]")
}
