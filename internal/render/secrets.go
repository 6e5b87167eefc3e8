package render

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
)

const (
	sopsMark        = "ENC[AES256_GCM,"
	encryptedReason = "it is encrypted with SOPS, and willrun decrypts nothing"
	// encryptedValue takes the place of each encrypted value. It is JSON, as a registry's Secret must be.
	encryptedValue = `{"willrun":"encrypted"}`
)

var encryptedIdentity = regexp.MustCompile(`(?m)^\s*"?(?:apiVersion|kind)"?: "?ENC\[`)

func isEncrypted(text []byte) bool { return bytes.Contains(text, []byte(sopsMark)) }

// isWhollyEncrypted reports whether SOPS has hidden even what kind of object a file holds.
func isWhollyEncrypted(text []byte) bool { return isEncrypted(text) && encryptedIdentity.Match(text) }

func (r *renderer) parseManifests(reader manifest.Reader, name string, text []byte) ([]*manifest.Object, error) {
	if isWhollyEncrypted(text) {
		r.addGap(name, encryptedReason)
		return nil, nil
	}
	objects, err := reader.Parse(name, text)
	limit.Stop(r.ctx, err)
	return objects, err
}

// withoutEncryption keeps an encrypted Secret or ConfigMap with its keys, so that pods find them, and leaves out
// any other encrypted object by returning nil.
func (r *renderer) withoutEncryption(object *manifest.Object) *manifest.Object {
	if !isEncrypted(object.JSON) || !gjson.GetBytes(object.JSON, "sops").IsObject() {
		return object
	}
	what := object.String() + " in " + object.Source.File
	content, err := object.Unstructured()
	holdsData := object.GVK.Group == "" && (object.GVK.Kind == "Secret" || object.GVK.Kind == "ConfigMap")
	if err != nil || !holdsData || isEncrypted([]byte(gjson.GetBytes(object.JSON, "metadata").Raw)) {
		r.addGap(what, encryptedReason)
		return nil
	}
	delete(content.Object, "sops")
	for _, field := range []string{"data", "stringData", "binaryData"} {
		values, _ := content.Object[field].(map[string]any)
		for key, value := range values {
			if text, _ := value.(string); !strings.HasPrefix(text, sopsMark) {
				continue
			}
			values[key] = encryptedValue
			if field == "binaryData" || field == "data" && object.GVK.Kind == "Secret" {
				values[key] = base64.StdEncoding.EncodeToString([]byte(encryptedValue))
			}
		}
	}
	if strings.HasPrefix(gjson.GetBytes(object.JSON, "type").Str, sopsMark) {
		delete(content.Object, "type")
	}
	r.plan.Gaps = append(r.plan.Gaps, finding.Gap{What: "the values of " + what, Why: encryptedReason})
	readable, _ := object.WithContent(content.Object)
	return readable
}

// shortestSecret keeps words such as "1" and "true" from being taken out of every message.
const shortestSecret = 5

func (r *renderer) keepSecret(value string) {
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	forms := redact.Forms(value)
	value = strings.TrimSpace(value)
	// A name that the installer shows anyway is no secret, and the report could not be read without it.
	public := value == "false" || value == r.queue.current.key.name || r.known[coreKey("Namespace", "", value)] != nil || value == r.queue.current.key.namespace
	if len(value) < shortestSecret || public {
		return
	}
	// Charts encode values, and change their letter case to make names of them.
	for _, form := range forms {
		r.plan.secrets = append(r.plan.secrets, form, strings.ToLower(form), strings.ToUpper(form))
	}
	r.plan.secrets = slices.Compact(slices.Sorted(slices.Values(append(r.plan.secrets, encoded))))
}

func (r *renderer) keepSecretsIn(value any) {
	switch value := value.(type) {
	case string:
		r.keepSecret(value)
	case int64:
		r.keepSecret(strconv.FormatInt(value, 10))
	case float64:
		// A template prints a large number with an exponent, and the API server without.
		if plain := strconv.FormatFloat(value, 'f', -1, 64); len(plain) >= shortestSecret {
			r.keepSecret(plain)
			r.keepSecret(strconv.FormatFloat(value, 'g', -1, 64))
		}
	case []any:
		for _, item := range value {
			r.keepSecretsIn(item)
		}
	case map[string]any:
		for _, child := range value {
			r.keepSecretsIn(child)
		}
	}
}

// Conceal takes out of a result the values that Flux copied from Secrets into other objects, where the API server
// or a policy may have quoted them.
func (p *Plan) Conceal(result *finding.Cluster) {
	if len(p.secrets) == 0 {
		return
	}
	hide := p.Hider()
	hideObject := func(object *finding.Object) {
		object.Name, object.Namespace = hide(object.Name), hide(object.Namespace)
	}
	for i := range result.Findings {
		found := &result.Findings[i]
		found.Message, found.Advice, found.Field = hide(found.Message), hide(found.Advice), hide(found.Field)
		hideObject(&found.Object)
		for _, nodes := range found.Reasons {
			for j, reason := range nodes.Reasons {
				nodes.Reasons[j] = hide(reason)
			}
		}
	}
	for i := range result.Workloads {
		hideObject(&result.Workloads[i].Object)
	}
	for i := range result.Gaps {
		result.Gaps[i].What, result.Gaps[i].Why = hide(result.Gaps[i].What), hide(result.Gaps[i].Why)
	}
	for i, note := range result.Notes {
		result.Notes[i] = hide(note)
	}
}

// Hider returns a function that takes those values out of a text.
func (p *Plan) Hider() func(string) string {
	var pairs []string
	for _, secret := range slices.SortedFunc(slices.Values(p.secrets), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, secret, "(hidden)")
	}
	return strings.NewReplacer(pairs...).Replace
}
