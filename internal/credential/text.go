package credential

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Blank is what a text shows in the place of a credential.
const Blank = "[redacted]"

var (
	// Each has a name, and then a value in double quotes, in single quotes or in none.
	assignment = regexp.MustCompile(`([\w.-]+)\\?["']?[ \t]*[=:][ \t]*` +
		`(?:"([^"\\\n]+)"|'([^'\n]+)'|\\?["']?((?i:bearer |basic |token )?[^\s"'\\,&;]+))`)
	spacedFlag = regexp.MustCompile(`(?:^|\s)(--?[\w.-]+)[ \t]+(?:"([^"\\\n]+)"|'([^'\n]+)'|["']?([^\s"'-][^\s"']*))`)
	// variable is an entry of env, in YAML, JSON or CEL.
	variable = regexp.MustCompile(`\bname["']?:\s*["']?([\w.-]+)["']?,?\s*["']?value["']?:[ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s,}]+))`)

	// inAddresses and inCommands find a credential by what is around it. Their one group is the credential.
	inAddresses = []*regexp.Regexp{
		regexp.MustCompile(`://[^/\s:@]*:([^\s@/$][^\s@]*(?:@[^\s@/]+)*)@`),
		// A user with no password is a token, unless the protocol has another way to log in.
		regexp.MustCompile(`(?i)\b(?:https?|oci|nats|wss?)://([^/\s:@$]{8,})(?::|:x-oauth-basic)?@[\w.-]+(?::\d{1,5})?(?:[^\w:.-]|$)`),
		regexp.MustCompile(`^[\w.-]+:([^\s@/]+)@[\w.:-]+/`),
		regexp.MustCompile(`[\w.-]+:([^\s@$]+)@tcp\(`),
		regexp.MustCompile(`://[^\s?]+\?(?:\S*&)?(?i:key|code|access_token|api_?key)=([^\s&"'#$]{6,})`),
		regexp.MustCompile(`\b[Bb]earer ([\w.~+/=-]{8,})`),
		regexp.MustCompile(`(?:hooks\.slack\.com|discord(?:app)?\.com/api/webhooks|webhook\.office\.com|api\.telegram\.org)/([^\s"']+)`),
	}
	inCommands = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|\s)(?:-u|--user)[ =]["']?[^\s:$]+:([^\s$"'][^\s"']*)`),
		regexp.MustCompile(`(?:` + takesP + `)[^\n|;&]*\s-p ?["']?([^\s$"'][^\s"']*)`),
		regexp.MustCompile(`(?:` + takesA + `)[^\n|;&]*\s-a ["']?([^\s$"'][^\s"']*)`),
	}
	// formats are PEM keys, JWTs, age keys, password hashes, and the tokens
	// of AWS, Google, GitHub, GitLab, Slack, Stripe, Tailscale and Vault.
	formats = regexp.MustCompile(`(?s:-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|$))|` +
		`\$2[abxy]\$\d\d\$[./\w]{22,}|\$(?:apr1|[156])\$[./\w]{4,}\$[./\w]{20,}|` +
		`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|\bA[KS]IA[0-9A-Z]{16}\b|\bAIza[\w-]{35}|\bAGE-SECRET-KEY-\w+|` +
		`\b(?:gh[pousr]_|github_pat_|glpat-|glrt-|glsa_|xox[abprs]-|[sr]k_live_|tskey-|hvs\.|dckr_pat_)[\w-]{10,}`)
	redacted = regexp.MustCompile(`^(?:\[redacted\]|willrun-redacted)`)
	opaque   = regexp.MustCompile(`^[A-Za-z0-9+/_-]{24,}={0,2}$`)
)

// In reports whether a text has a credential in it, or is a long random word.
func In(text string) bool {
	return looksRandom(text) || len(spans(text)) > 0
}

var (
	spelledOut = regexp.MustCompile(`(?i)(?:pass(?:word|wd|phrase)?|masterauth|secret|token)["']?[ \t]+\S`)
	hexKey     = regexp.MustCompile(`(?:^|[\s"'=/])[0-9a-fA-F]{32,}[A-Z]{0,4}(?:$|[\s"',&/])`)
)

// Mentioned reports whether a word such as password stands before another, as in `requirepass x`. Prose has that too.
func Mentioned(text string) bool { return spelledOut.MatchString(text) }

// HasHexKey reports whether a text has a long number in hex, which is a key or else a checksum.
func HasHexKey(text string) bool { return hexKey.MatchString(text) }

// Values returns the credentials that a text quotes.
func Values(text string) (values []string) {
	for _, span := range spans(text) {
		values = append(values, text[span[0]:span[1]])
	}
	return values
}

// Hide returns a message or a log line without the credentials that it quotes.
func Hide(text string) string {
	found := spans(text)
	slices.SortFunc(found, func(a, b []int) int { return a[0] - b[0] })
	var kept strings.Builder
	end := 0
	for _, span := range found {
		if span[0] >= end {
			kept.WriteString(text[end:span[0]] + Blank)
		}
		end = max(end, span[1])
	}
	return kept.String() + text[end:]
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

// Evident returns where a text has credentials that nothing else can be taken for: those in addresses, and in well-known formats.
// A name is not enough for that, as the image auth:1.2 shows.
func Evident(text string) [][]int {
	return append(formats.FindAllStringIndex(text, -1), placedSpans(inAddresses, text)...)
}

// spans returns where in a text the credentials are.
func spans(text string) [][]int {
	found := append(Evident(text), placedSpans(inCommands, text)...)
	if !hasStem(text) {
		return found
	}
	return slices.Concat(found, namedSpans(assignment, text), namedSpans(spacedFlag, text), namedSpans(variable, text))
}

func placedSpans(patterns []*regexp.Regexp, text string) (found [][]int) {
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if !redacted.MatchString(text[match[2]:]) {
				found = append(found, match[2:4])
			}
		}
	}
	return found
}

func namedSpans(pattern *regexp.Regexp, text string) (found [][]int) {
	// The search goes on from each value, which may itself be an assignment: --set=password=x.
	for offset := 0; ; {
		match := pattern.FindStringSubmatchIndex(text[offset:])
		if match == nil {
			return found
		}
		start, end := offset+max(match[4], match[6], match[8]), offset+max(match[5], match[7], match[9])
		if Named(text[offset+match[2]:offset+match[3]]) && !Harmless(text[start:end]) {
			found = append(found, []int{start, end})
		}
		offset = start
	}
}
