// Package credential recognises what looks like a credential: by its name, by its place in a URL or a command, or by its
// format. No such list is complete, so this is a second line of defence, behind keeping and showing only what is needed.
package credential

import (
	"regexp"
	"slices"
	"strings"
)

const words = `pass(?:word|wd|phrase|code)?|pwd?|secret|token|` +
	`(?:api|app|auth|access|account|private|secret|licen[cs]e|master|encryption|signing|client|shared|preshared|session|` +
	`hmac|routing|service|integration|subscription|write|admin|ssh|gossip|unseal)[-_.]?key|` +
	`credentials?|creds|auth|authorization|bearer|cookie|dsn|connection[-_.]?string|sig|signature|sas|psk|htpasswd`

var (
	// A name that goes on after the word, such as secretName or token-file, refers to a credential and holds none.
	credentialName = regexp.MustCompile(`(?i)(?:^|[^a-z]|require|master|root|db|admin|client|bind|store|key)(?:` + words + `)` +
		`(?:[-_.]?(?:base|id|value|data|hash|b64|base64|\d+))?$|(?:password|passwd|passphrase|token|secret|apikey|userkey|authkey)$`)
	// qualified has the word and then says whose it is, as DB_PASSWORD_PROD does. Only a variable's name counts with the vaguer words:
	// a field such as tokenRequests or secretTemplate holds settings.
	qualified = regexp.MustCompile(`(?:^|[^A-Za-z])(?:(?i:passwords?|passwd|passphrase|api[-_.]?keys?)|` +
		`PASS|TOKENS?|SECRETS?|PAT|SALT|LOGIN|WEBHOOK_URL)((?:[-_.]\w+)*)$`)
	// aboutOne are the words after which a name is that of a reference or a setting.
	aboutOne = regexp.MustCompile(
		`(?i)[-_.](?:name|namespace|file|path|dir|ref|key|field|from|env|stdin|header|ur[il]|endpoint|host|port|type|` +
			`mode|method|provider|source|store|backend|engine|manager|policy|label|annotation|selector|prefix|suffix|format|algorithm|` +
			`encryption|length|size|min|max|count|limit|ttl|age|expir\w*|lifetime|timeout|interval|period|duration|second|day|audience|` +
			`issuer|scope|version|enabled?|required|reset|rotation|update|scanner|account)s?(?:$|[-_.])`)
	wordBoundary = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	// harmless are switches, references to variables, paths of files, and what is redacted already.
	harmless = regexp.MustCompile(`^(?i:true|false|none|null|yes|no|on|off|\$[({]?\w+[)}]?|\$\(.*|` +
		`/(?:etc|var|run|tmp|opt|mnt|home|certs?|secrets?|tls)/[\w./-]+|willrun-redacted.*|\[redacted\].*)?$`)
)

// Named reports whether the name of a field, variable, header or flag says that its value is a credential.
func Named(name string) bool {
	// Any other name with "key" is a selector's, a toleration's or a topology's.
	if strings.HasSuffix(name, "_KEY") || name == "--key" {
		return true
	}
	return hasStem(name) && isNamed(name)
}

// stems are parts of the words above. The patterns are slow, and few names have one.
var stems = strings.Fields("pass pw secret token key cred auth bearer cookie dsn connection sig sas psk pat salt login webhook")

func hasStem(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(text, stem) })
}

func isNamed(name string) bool {
	name = wordBoundary.ReplaceAllString(name, "${1}_$2")
	if credentialName.MatchString(name) {
		return true
	}
	match := qualified.FindStringSubmatch(name)
	return match != nil && !aboutOne.MatchString(match[1])
}

// Harmless reports whether a value is no credential whatever its name: a switch, a reference to a variable, or a file's path.
func Harmless(value string) bool { return harmless.MatchString(value) }

// Is reports whether a named value looks like a credential, or has one in it.
func Is(name, value string) bool {
	return Named(name) && !Harmless(value) || In(value)
}
