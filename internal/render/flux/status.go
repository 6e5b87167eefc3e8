package flux

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/render/install"
)

// StatusRead returns what is read of the status of one of Flux's objects or controllers, or nil for any other object.
// The rest holds times and revisions, which would keep any two clusters from sharing a render.
func StatusRead(object map[string]any) (read map[string]any) {
	apiVersion, _ := object["apiVersion"].(string)
	metadata, _ := object["metadata"].(map[string]any)
	name, _ := metadata["name"].(string)
	isController := object["kind"] == deploymentKind.Kind && (name == kustomizeController || name == helmController)
	if !isController && !strings.Contains(apiVersion, "fluxcd.") {
		return nil
	}
	const fields = `{inventory,storageNamespace,exportedInputs,"history":[history.0.{name,namespace,chartName}],` +
		`"conditions":conditions.#(type=="Ready")#.{type,status}}`
	_ = json.Unmarshal([]byte(gjson.Get(install.JSONOf(object["status"]), fields).Raw), &read) // gjson writes valid JSON.
	return read
}
