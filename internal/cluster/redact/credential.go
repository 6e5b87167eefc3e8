package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const credentialWords = `pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|access|account|private|secret|license|master|encryption|signing|client|shared)[-_]?key|` +
	`credentials?|auth|authorization|bearer|cookie|dsn|connection[-_]?string|sig|signature|sas`

var (
	// A name that goes on after the word, such as secretName or token-file, refers to a credential and holds none.
	credentialName = regexp.MustCompile(`(?i)(?:^|[^a-z]|require|master|root|db|admin|client)(?:` + credentialWords + `)(?:[-_]?(?:base|id|value|data|\d+))?$|(?:password|passwd|token|secret|apikey|userkey)$`)
	wordBoundary   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	flagName       = regexp.MustCompile(`^[-\w.]+$`)
	// harmless are switches, references to variables, and paths of files.
	harmless = regexp.MustCompile(`^(?i:true|false|none|null|yes|no|on|off|\$[({]?\w+[)}]?|\$\(.*|/(?:etc|var|run|tmp|opt|mnt|home|certs?|secrets?|tls)/[\w./-]+)?$`)

	assignment  = regexp.MustCompile(`([\w.-]+)\\?["']?[ \t]*[=:][ \t]*\\?["']?((?i:bearer |basic )?[^\s"'\\,&;]+)`)
	spacedFlag  = regexp.MustCompile(`(?:^|\s)(--?[\w.-]+)[ \t]+["']?([^\s"'-][^\s"']*)`)
	urlPassword = regexp.MustCompile(`://[^/\s:@]*:([^\s@/$][^\s@]*)@`)
	// wellKnown are PEM keys, JWTs, the tokens of AWS, GitHub, GitLab and Slack, and the short flags of common clients.
	wellKnown = regexp.MustCompile(`(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*)|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|\bA[KS]IA[0-9A-Z]{16}\b|` +
		`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-)[\w-]{10,}|hooks\.slack\.com/\S+|\b[Bb]earer [\w.~+/=-]{8,}|[\w.-]+:[^\s@$]+@tcp\(|` +
		`(?:^|\s)(?:-u|--user)[ =]["']?[^\s:$]+:[^\s$]\S*|(?:mysql|mariadb|mongo|sshpass|docker login)[^\n|;&]*\s-p ?["']?[^\s$"']\S*|redis-cli[^\n|;&]*\s-a ["']?[^\s$"']\S*`)
	opaque       = regexp.MustCompile(`^[A-Za-z0-9+/_-]{24,}={0,2}$`)
	shortFlagged = regexp.MustCompile(`mysql|mariadb|mongo|sshpass|redis-cli`)
)

func namesCredential(name string) bool {
	// Any other name with "key" is a selector's, a toleration's or a topology's.
	return strings.HasSuffix(name, "_KEY") || name == "--key" || credentialName.MatchString(wordBoundary.ReplaceAllString(name, "${1}_$2"))
}

// isCredential reports whether a named value looks like a credential, or has one in it.
func isCredential(name, value string) bool {
	return namesCredential(name) && !harmless.MatchString(value) || holdsCredential(value)
}

func holdsCredential(text string) bool {
	return looksRandom(text) || len(credentialSpans(text)) > 0
}

func assignsCredential(text string) bool {
	return strings.Contains(text, "=") && len(credentialSpans(text)) > 0
}

// looksRandom takes a long word that keeps changing between upper case, lower case and digits for a key.
func looksRandom(text string) bool {
	if !opaque.MatchString(text) || !strings.ContainsFunc(text, unicode.IsUpper) || !strings.ContainsFunc(text, unicode.IsLower) {
		return false
	}
	changes := 0
	for i := 1; i < len(text); i++ {
		if a, b := rune(text[i-1]), rune(text[i]); unicode.IsUpper(a) != unicode.IsUpper(b) || unicode.IsDigit(a) != unicode.IsDigit(b) {
			changes++
		}
	}
	return strings.ContainsFunc(text, unicode.IsDigit) && changes*5 > len(text)*2
}

// followsCredentialFlag reports whether an argument is the value of the flag before it.
func followsCredentialFlag(program, previous, argument string) bool {
	switch {
	case shortFlagged.MatchString(program) && strings.HasPrefix(argument, "-p") && len(argument) > 2:
		return !harmless.MatchString(argument[2:])
	case !strings.HasPrefix(previous, "-") || !flagName.MatchString(previous) || strings.HasPrefix(argument, "--") || harmless.MatchString(argument):
		return false
	case previous == "-u" || previous == "--user":
		return strings.Contains(argument, ":")
	case previous == "-p" || previous == "-a":
		return shortFlagged.MatchString(program)
	}
	return namesCredential(previous)
}

// credentialSpans returns where in a text the credentials are.
func credentialSpans(text string) [][]int {
	spans := wellKnown.FindAllStringIndex(text, -1)
	for _, match := range urlPassword.FindAllStringSubmatchIndex(text, -1) {
		spans = append(spans, match[2:4])
	}
	for _, pattern := range []*regexp.Regexp{assignment, spacedFlag} {
		// The search goes on from each value, which may itself be an assignment: --set=password=x.
		for offset := 0; ; {
			match := pattern.FindStringSubmatchIndex(text[offset:])
			if match == nil {
				break
			}
			name, value := text[offset+match[2]:offset+match[3]], text[offset+match[4]:offset+match[5]]
			if namesCredential(name) && !harmless.MatchString(value) && !Is(value) {
				spans = append(spans, []int{offset + match[4], offset + match[5]})
			}
			offset += match[4]
		}
	}
	return spans
}

// Text returns a message or a log line without the credentials that it quotes.
func Text(text string) string {
	spans := credentialSpans(text)
	slices.SortFunc(spans, func(a, b []int) int { return a[0] - b[0] })
	var kept strings.Builder
	end := 0
	for _, span := range spans {
		if span[0] >= end {
			kept.WriteString(text[end:span[0]] + Blank)
		}
		end = max(end, span[1])
	}
	return kept.String() + text[end:]
}
