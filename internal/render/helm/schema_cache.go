package helm

import (
	"bytes"
	"crypto/sha256"
	"net/http"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
)

// compiledSchemas has a func() *jsonschema.Schema for the digest of each values.schema.json.
var compiledSchemas sync.Map

// validateAgainst is Helm's ValidateAgainstSingleSchema, which compiles the schema and fetches its references at every call.
// So Helm is asked only about values that the schema, compiled once, does not accept.
func validateAgainst(values map[string]any, schema []byte) error {
	compiled, _ := compiledSchemas.LoadOrStore(sha256.Sum256(schema), sync.OnceValue(func() *jsonschema.Schema { return compile(schema) }))
	if accepts(compiled.(func() *jsonschema.Schema)(), values) {
		return nil
	}
	return commonutil.ValidateAgainstSingleSchema(values, schema)
}

// compile returns nil if it cannot, as for a reference to a URN.
func compile(text []byte) *jsonschema.Schema {
	defer func() { _ = recover() }() // Helm reports it.
	const name = "file:///values.schema.json"
	loader := (*commonutil.HTTPURLLoader)(&http.Client{Timeout: 15 * time.Second})
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{"http": loader, "https": loader})
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil || compiler.AddResource(name, document) != nil {
		return nil
	}
	schema, _ := compiler.Compile(name)
	return schema
}

func accepts(schema *jsonschema.Schema, values map[string]any) bool {
	defer func() { _ = recover() }() // Helm reports it.
	return schema != nil && schema.Validate(values) == nil
}
