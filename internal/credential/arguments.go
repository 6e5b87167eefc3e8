package credential

import (
	"regexp"
	"strings"
)

// The clients whose short flag -p or -a takes a password.
const (
	takesP = `mysql|mariadb|mongo|sshpass|(?:docker|podman|registry|oc|az|crane|oras) login`
	takesA = `(?:redis|valkey|keydb)-(?:cli|benchmark)`
)

var (
	flagName   = regexp.MustCompile(`^-[-\w.]+$`)
	programOfP = regexp.MustCompile(takesP)
	programOfA = regexp.MustCompile(takesA)
)

// InArguments returns, for each word of a command, the credential that it is or holds, or "".
// Of a word with several, such as a script, it returns the whole word.
func InArguments(arguments []string) []string {
	found := make([]string, len(arguments))
	previous, hasP, hasA := "", false, false
	for i, argument := range arguments {
		name, value, assigns := strings.Cut(argument, "=")
		quoted := Values(argument)
		switch {
		case assigns && flagName.MatchString(name) && (Named(name) && !Harmless(value) || looksRandom(value)):
			found[i] = value
		case hasP && strings.HasPrefix(argument, "-p") && !Harmless(argument[2:]):
			found[i] = argument[2:]
		case follows(previous, argument, hasP, hasA), looksRandom(argument), len(quoted) > 1:
			found[i] = argument
		case len(quoted) == 1:
			found[i] = quoted[0]
		}
		hasP = hasP || programOfP.MatchString(previous+" "+argument)
		hasA = hasA || programOfA.MatchString(argument)
		previous = argument
	}
	return found
}

// follows reports whether an argument is the value of a flag that takes a credential.
func follows(flag, argument string, hasP, hasA bool) bool {
	switch {
	case !flagName.MatchString(flag) || strings.HasPrefix(argument, "--") || Harmless(argument):
		return false
	case flag == "-u" || flag == "--user":
		return strings.Contains(argument, ":")
	case flag == "-p":
		return hasP
	case flag == "-a":
		return hasA
	}
	return Named(flag)
}
