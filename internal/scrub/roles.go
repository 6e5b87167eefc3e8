package scrub

import (
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/credential"
)

// role is what a key says of its value.
type role struct {
	// credential means that the value is one, and container that the values just below it are.
	credential, container bool
	// refers means that the value is the name of a Secret, and mayRefer that it is that or a credential.
	refers, mayRefer bool
	// setting means that the value is no credential, though it lies just below one.
	setting bool
	// name means that the value names an object, a container or an image.
	name      bool
	arguments bool
}

// The ends of keys, in lower case. Every key of every chart is tried, for which patterns are too slow.
var (
	ambiguousEnds = withPlurals("secret credential creds auth")
	// groupEnds start a section of settings, of which few are credentials.
	groupEnds   = withPlurals("auth authorization cookie signature accounttoken")
	settingEnds = withPlurals(`name namespace path file dir type kind mode seconds ttl length ref audience provider policy method source
		interval version region host port url image tag repository user email secretkey`)
	argumentsEnds = strings.Fields("args arguments command cmd flags options")
)

var (
	referenceKey = regexp.MustCompile(`^existing|(?:existing|pull|tls|cert|certificate|from|config|extra)[-_.]?secrets?$`)
	nameKey      = regexp.MustCompile(`^(?:name|namespace|image|kind)$|[a-z]Name$`)
)

func withPlurals(words string) (ends []string) {
	for word := range strings.FieldsSeq(words) {
		ends = append(ends, word, word+"s")
	}
	return ends
}

func roleOf(key string) role {
	lower := strings.ToLower(key)
	endsIn := func(ends []string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(lower, end) })
	}
	names, refers := credential.Named(key), referenceKey.MatchString(lower)
	return role{
		credential: names && !refers,
		container:  (names || credential.Named(strings.TrimSuffix(key, "s"))) && !refers && !endsIn(groupEnds),
		refers:     refers,
		mayRefer:   endsIn(ambiguousEnds),
		setting:    refers || endsIn(settingEnds) || lower == "key" || strings.HasPrefix(lower, "use"),
		name:       nameKey.MatchString(key),
		arguments:  endsIn(argumentsEnds),
	}
}

// unread are the fields that hold schemas, code or bookkeeping. They are large, and speak of credentials without holding any.
var unread = map[string]bool{
	"openAPIV3Schema": true, "rego": true, "libs": true, "expression": true, "expr": true,
	"managedFields": true, "ownerReferences": true, "uid": true, "creationTimestamp": true,
	"conditions": true, "containerStatuses": true, "initContainerStatuses": true, "startTime": true,
}

// isPlaceholder is true of what a snapshot has in the place of a value, and of a switch.
func isPlaceholder(text string) bool {
	return text == "" || credential.Harmless(text) && !strings.ContainsAny(text[:1], "$/")
}

var variable = regexp.MustCompile(`^\$(?:[({]|[A-Z_]+$)|^\{\{`)

// isReference is true of what only says where a credential is. A password may well start with a dollar sign.
func isReference(text string) bool {
	return variable.MatchString(text) || credential.Harmless(text) && !strings.HasPrefix(text, "$")
}
