package install

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

const (
	sopsMark        = "ENC[AES256_GCM,"
	EncryptedReason = "it is encrypted with SOPS, and willrun decrypts nothing"
	// encryptedValue takes the place of each encrypted value. It is JSON, as a registry's Secret must be.
	encryptedValue = `{"willrun":"encrypted"}`
)

var encryptedIdentity = regexp.MustCompile(`(?m)^\s*"?(?:apiVersion|kind)"?: "?ENC\[`)

// IsEncrypted reports whether SOPS has hidden any value of a text.
func IsEncrypted(text []byte) bool { return bytes.Contains(text, []byte(sopsMark)) }

// IsWhollyEncrypted reports whether SOPS has hidden even what kind of object a file holds.
func IsWhollyEncrypted(text []byte) bool { return IsEncrypted(text) && encryptedIdentity.Match(text) }

// AddEncryptedFile gives the gap of a file that is wholly encrypted.
func (o *Output) AddEncryptedFile(name string) {
	o.AddUnrendered(finding.Gap{Code: finding.Encrypted, Subject: finding.SourceNamed(name), What: name, Why: EncryptedReason})
}

// WithoutEncryption keeps an encrypted Secret or ConfigMap with its keys, so that pods find them, and leaves out
// any other encrypted object by returning nil.
func (e Env) WithoutEncryption(object *manifest.Object, namespace string) *manifest.Object {
	if !IsEncrypted(object.JSON) || !gjson.GetBytes(object.JSON, "sops").IsObject() {
		return object
	}
	what := object.String() + " in " + object.Source.File
	content, err := object.Unstructured()
	holdsData := object.GVK.Group == "" && (object.GVK.Kind == "Secret" || object.GVK.Kind == "ConfigMap")
	if err != nil || !holdsData || IsEncrypted([]byte(gjson.GetBytes(object.JSON, "metadata").Raw)) {
		e.AddUnrenderedObject(object, namespace, finding.Gap{Code: finding.Encrypted, What: what, Why: EncryptedReason})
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
	subject := KeyOf(object, namespace).Object()
	e.Out.AddGap(finding.Gap{Code: finding.Encrypted, Subject: subject, What: "the values of " + what, Why: EncryptedReason})
	readable, _ := object.WithContent(content.Object)
	return readable
}
