package azure

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure/arm"
)

// resource is an assignment, a definition, an initiative or an exemption, whatever shape it came in.
type resource struct {
	id         resourceID
	properties any
	source     manifest.Source
	// locate finds a path under the properties in the user's file.
	locate func(path string) manifest.Source
	// doubt says why it is not known whether an ARM template deploys it.
	doubt error
}

func (r *resource) String() string {
	if name := arm.Text(r.properties, "displayName"); name != "" && name != r.id.name {
		return fmt.Sprintf("%s %s (%s)", r.id.noun(), r.id.name, name)
	}
	return r.id.noun() + " " + r.id.name
}

// The shapes of documents that are no policy resource themselves.
const (
	templateShape   = "template"
	parametersShape = "parameters"
)

// item is a document, or an entry of a list in one.
type item struct {
	document manifest.Document
	path     string
	content  map[string]any
	// shape is one of those above, a resource type, or "" for anything else.
	shape string
}

func (i item) source() manifest.Source { return i.document.Locate(i.path) }

// Recognises reports whether a document is an assignment, a definition, an initiative, an exemption, an ARM
// template or a parameter file, or a list of those.
func Recognises(document manifest.Document) bool {
	for _, item := range itemsOf(document) {
		if item.shape == "" {
			return false
		}
	}
	return true
}

func itemsOf(document manifest.Document) []item {
	var content any
	if utiljson.Unmarshal(document.JSON, &content) != nil {
		return []item{{document: document}}
	}
	return unpack(document, "", content)
}

func unpack(document manifest.Document, path string, content any) []item {
	if list, isList := content.([]any); isList {
		var items []item
		for i, entry := range list {
			items = append(items, unpack(document, fmt.Sprintf("%s[%d]", path, i), entry)...)
		}
		return items
	}
	object := arm.Object(content)
	shape := shapeOf(object)
	// The REST API lists under value, and Resource Graph under data.
	for _, key := range []string{"value", "data"} {
		if list, isList := object[key].([]any); isList && shape == "" {
			return unpack(document, path+"."+key, list)
		}
	}
	return []item{{document: document, path: path, content: object, shape: shape}}
}

// propertiesOf allows for az, which prints the properties at the top level.
func propertiesOf(content map[string]any) (properties map[string]any, path string) {
	if nested := arm.Object(content, "properties"); nested != nil {
		return nested, ".properties"
	}
	return content, ""
}

func shapeOf(content map[string]any) string {
	schema := strings.ToLower(arm.Text(content, "$schema"))
	properties, _ := propertiesOf(content)
	has := func(object map[string]any, name string) bool { return arm.Field(object, name) != nil }
	switch {
	case strings.Contains(schema, "deploymenttemplate"), has(content, "contentVersion") && has(content, "resources"):
		return templateShape
	case strings.Contains(schema, "deploymentparameters"), has(content, "contentVersion") && has(content, "parameters"):
		return parametersShape
	case has(properties, "policyRule"):
		return definitionType
	case has(properties, "policyDefinitions"):
		return initiativeType
	case has(properties, "policyDefinitionId"):
		return assignmentType
	case has(properties, "policyAssignmentId"):
		return exemptionType
	case isParameterMap(parametersOf(content)):
		return parametersShape
	}
	// One that says what it is but lacks its main field is ours to complain about.
	if namespace, name, _ := strings.Cut(arm.Text(content, "type"), "/"); strings.EqualFold(namespace, provider) {
		return knownType(name)
	}
	return ""
}

// parametersOf allows for the bare map that `az deployment ... --parameters` also takes.
func parametersOf(content map[string]any) map[string]any {
	hasHeader := arm.Text(content, "$schema")+arm.Text(content, "contentVersion") != ""
	if nested := arm.Object(content, "parameters"); nested != nil && (len(content) == 1 || hasHeader) {
		return nested
	}
	return content
}

func isParameterMap(content map[string]any) bool {
	for _, entry := range content {
		if len(arm.Object(entry)) != 1 || arm.Field(entry, "value") == nil && arm.Field(entry, "reference", "keyVault") == nil {
			return false
		}
	}
	return len(content) > 0
}

// resource reads an item that is a policy resource. One without a name takes its file's.
func (i item) resource() *resource {
	properties, propertiesPath := propertiesOf(i.content)
	id, stated := parseID(cmp.Or(arm.Text(i.content, "id"), arm.Text(i.content, "resourceId")))
	if !stated || id.resourceType != i.shape {
		id = resourceID{
			scope:        strings.TrimSuffix(cmp.Or(arm.Text(properties, "scope"), arm.Text(i.content, "scope"), unstatedScope), "/"),
			resourceType: i.shape,
			name:         arm.Text(i.content, "name"),
		}
	}
	if id.name == "" && i.shape == assignmentType {
		// Two nameless assignments are two, even in files of one name.
		id.name = strings.ReplaceAll(filepath.ToSlash(i.source().String()), "/", "_")
	} else if id.name == "" {
		id.name = stem(i.document.Source.File)
	}
	return &resource{id: id, properties: properties, source: i.source(), locate: i.locator(propertiesPath)}
}

func (i item) locator(prefix string) func(string) manifest.Source {
	return func(path string) manifest.Source { return i.document.Locate(i.path + prefix + "." + path) }
}

// stem is a file's name up to its first dot.
func stem(file string) string {
	name, _, _ := strings.Cut(filepath.Base(file), ".")
	return name
}
