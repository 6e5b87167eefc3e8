package render

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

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
	r.learnWritten(objects)
	return objects, err
}

// withoutEncryption keeps an encrypted Secret or ConfigMap with its keys, so that pods find them, and leaves out
// any other encrypted object by returning nil.
func (r *renderer) withoutEncryption(object *manifest.Object, namespace string) *manifest.Object {
	if !isEncrypted(object.JSON) || !gjson.GetBytes(object.JSON, "sops").IsObject() {
		return object
	}
	what := object.String() + " in " + object.Source.File
	content, err := object.Unstructured()
	holdsData := object.GVK.Group == "" && (object.GVK.Kind == "Secret" || object.GVK.Kind == "ConfigMap")
	if err != nil || !holdsData || isEncrypted([]byte(gjson.GetBytes(object.JSON, "metadata").Raw)) {
		r.addObjectGap(object, namespace, what, encryptedReason)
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
