package helm

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"text/template"
	"time"

	"github.com/willrun/willrun/internal/render/install"
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// TemplateFuncs connects lookup to the target, and pins chance and time: charts put both into names,
// and the same input must give the same report.
func TemplateFuncs(target install.Target) template.FuncMap {
	random := rand.New(rand.NewPCG(1, 1))
	from := func(alphabet string) func(int) string {
		return func(length int) string {
			text := make([]byte, max(length, 0))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			return string(text)
		}
	}
	hex := from(digits + "abcdef")
	funcs := template.FuncMap{
		"toYaml":       toYAML,
		"fromYaml":     fromYAML,
		"randAlphaNum": from(letters + digits),
		"randAlpha":    from(letters),
		"randNumeric":  from(digits),
		"randAscii":    from(letters + digits),
		"randInt":      func(low, high int) int { return low + random.IntN(high-low) },
		"randBytes":    func(length int) string { return base64.StdEncoding.EncodeToString([]byte(from(letters)(length))) },
		"uuidv4":       func() string { return fmt.Sprintf("%s-%s-4%s-a%s-%s", hex(8), hex(4), hex(3), hex(3), hex(12)) },
		"now":          func() time.Time { return time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC) },
		"keys":         sortedKeys,
		"values":       sortedValues,
	}
	if target.Lookup != nil {
		funcs["lookup"] = target.Lookup
	}
	return funcs
}

// sortedKeys and sortedValues pick one of the orders that Sprig's functions give by chance.
func sortedKeys(dictionaries ...map[string]any) []string {
	keys := []string{}
	for _, dictionary := range dictionaries {
		keys = append(keys, slices.Sorted(maps.Keys(dictionary))...)
	}
	return keys
}

func sortedValues(dictionary map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dictionary) {
		values = append(values, dictionary[key])
	}
	return values
}

// standInCryptography replaces the functions that make keys, certificates and salted hashes with ones that spell
// out their arguments. Those are quick, and show whether a value such as a certificate's lifetime is used.
func standInCryptography() template.FuncMap {
	type certificate struct{ Cert, Key string }
	text := func(args ...any) string { return base64.RawURLEncoding.EncodeToString(fmt.Appendln(nil, args...)) }
	funcs := template.FuncMap{"genPrivateKey": text, "htpasswd": text, "bcrypt": text, "encryptAES": text}
	for _, name := range []string{
		"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey",
		"genSignedCert", "genSignedCertWithKey", "buildCustomCert",
	} {
		funcs[name] = func(args ...any) certificate { return certificate{Cert: text(args...), Key: "key"} }
	}
	return funcs
}
