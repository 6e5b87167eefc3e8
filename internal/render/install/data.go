package install

import (
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/manifest"
)

// DataValue is one key of a ConfigMap or a Secret.
type DataValue struct {
	Text string
	// Field is data or stringData.
	Field string
	// Hidden is set where the text is encrypted, or was left out of a snapshot.
	Hidden bool
}

// DataOf returns the keys of a ConfigMap or a Secret.
func DataOf(object *manifest.Object) map[string]DataValue {
	data := map[string]DataValue{}
	for _, field := range []string{"data", "stringData"} {
		for key, value := range gjson.GetBytes(object.JSON, field).Map() {
			text := value.String()
			if field == "data" && object.GVK.Kind == "Secret" {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			if text == encryptedValue || strings.Contains(text, sopsMark) || redact.Is(text) {
				data[key] = DataValue{Field: field, Hidden: true}
			} else {
				data[key] = DataValue{Text: text, Field: field}
			}
		}
	}
	return data
}
