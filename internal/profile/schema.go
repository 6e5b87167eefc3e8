package profile

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

type jsonObject = map[string]any

// Schema returns the JSON schema of a profile, made from the types that read one.
func Schema() []byte {
	var kinds []any
	for i, p := range []any{Operator{}, Platform{}, Addon{}, Injector{}} {
		schema := schemaOf(reflect.TypeOf(p), "")
		properties := schema["properties"].(jsonObject)
		properties["apiVersion"].(jsonObject)["const"] = APIVersion
		properties["kind"].(jsonObject)["const"] = []string{OperatorKind, PlatformKind, AddonKind, InjectorKind}[i]
		properties["name"].(jsonObject)["pattern"] = profileName.String()
		kinds = append(kinds, schema)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	// Maps of strings and lists always encode.
	_ = encoder.Encode(jsonObject{"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A willrun profile", "oneOf": kinds})
	return text.Bytes()
}

func schemaOf(t reflect.Type, tag reflect.StructTag) jsonObject {
	switch is := tag.Get("is"); {
	case t == templateType && is == "":
		return jsonObject{}
	case t == templateType && is != "string":
		// A string stands for one expression or <field> of that type.
		return jsonObject{"type": []string{is, "string"}, "pattern": `^(\$\{|<)`}
	case t == reflect.TypeFor[Tests]():
		words := schemaOf(reflect.TypeFor[Words](), "")
		test := jsonObject{"type": "object", "propertyNames": jsonObject{"enum": operators}, "additionalProperties": words}
		return jsonObject{"type": "object", "additionalProperties": jsonObject{"anyOf": []any{words, test}}}
	case t == reflect.TypeFor[Condition]():
		return jsonObject{"anyOf": []any{schemaOf(reflect.TypeFor[Tests](), ""), schemaOf(templateType, `is:"boolean"`)}}
	case t == reflect.TypeFor[Pairs]():
		return schemaOf(reflect.TypeFor[map[string]string](), "")
	case t == reflect.TypeFor[Fix]():
		return jsonObject{"type": []string{"object", "string"}, "pattern": "^remove$"}
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), tag)
	case t == reflect.TypeFor[Words]():
		word := []string{"string", "boolean", "number"}
		return jsonObject{"type": append(word, "array"), "items": jsonObject{"type": word}}
	case t.Kind() == reflect.Slice:
		return jsonObject{"type": "array", "items": schemaOf(t.Elem(), tag)}
	case t.Kind() == reflect.Map:
		return jsonObject{"type": "object", "additionalProperties": schemaOf(t.Elem(), "")}
	case t.Kind() == reflect.Bool:
		return jsonObject{"type": "boolean"}
	case tag.Get("enum") != "":
		return jsonObject{"enum": strings.Split(tag.Get("enum"), ",")}
	case t.Kind() == reflect.String || t == templateType:
		return jsonObject{"type": "string"}
	}
	properties, required := jsonObject{}, []string{}
	for _, field := range fieldsOf(t) {
		name, property := field.Tag.Get("yaml"), schemaOf(field.Type, field.Tag)
		property["description"], properties[name] = field.Tag.Get("doc"), property
		if _, isRequired := field.Tag.Lookup("required"); isRequired {
			required = append(required, name)
		}
	}
	return jsonObject{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}
