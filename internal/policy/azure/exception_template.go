package azure

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/policy/azure/arm"
)

// The structs keep the order in which people read a template.
type (
	armTemplate struct {
		Metadata       map[string]string `json:"metadata,omitempty"`
		Schema         string            `json:"$schema"`
		ContentVersion string            `json:"contentVersion"`
		Parameters     map[string]any    `json:"parameters,omitempty"`
		Resources      []armResource     `json:"resources"`
	}
	armResource struct {
		Type          string   `json:"type"`
		APIVersion    string   `json:"apiVersion"`
		Name          string   `json:"name"`
		Scope         string   `json:"scope,omitempty"`
		ResourceGroup string   `json:"resourceGroup,omitempty"`
		DependsOn     []string `json:"dependsOn,omitempty"`
		Properties    any      `json:"properties"`
	}
)

const policyAPIVersion = "2023-04-01"

func initiativeName(old *resource) string {
	const longest = 64 - len("-exceptions")
	return old.id.name[:min(len(old.id.name), longest)] + "-exceptions"
}

// scopeParts are those of /subscriptions/S/resourceGroups/G/providers/REST or of a management group's id.
type scopeParts struct{ managementGroup, subscription, resourceGroup, resource string }

func partsOf(scope string) (parts scopeParts) {
	segments := append(strings.SplitN(scope, "/", 7), make([]string, 7)...)
	known := func(segment string) string {
		if arm.HasPlaceholder(segment) {
			return ""
		}
		return segment
	}
	if strings.EqualFold(segments[3], "managementGroups") {
		return scopeParts{managementGroup: cmp.Or(known(segments[4]), "MANAGEMENT_GROUP")}
	}
	parts = scopeParts{subscription: known(segments[2]), resourceGroup: known(segments[4]), resource: segments[6]}
	// An unknown scope must not become the whole subscription.
	if parts.resourceGroup == "" && (segments[4] != "" || segments[2] == "") {
		parts.resourceGroup = askedGroup
	}
	return parts
}

const askedGroup = "[parameters('resourceGroup')]"

func deploymentTemplate(old *resource, entries []entry, copies map[string]string, description string) ([]byte, error) {
	if arm.Field(old.properties, "identity") != nil {
		return nil, fmt.Errorf("%s has a managed identity, whose roles a new assignment would not have", old)
	}
	name, scope := initiativeName(old), partsOf(old.id.scope)
	template := armTemplate{
		Metadata: map[string]string{"description": description}, ContentVersion: "1.0.0.0",
		Schema: "https://schema.management.azure.com/schemas/2018-05-01/subscriptionDeploymentTemplate.json#",
	}
	id := fmt.Sprintf("[subscriptionResourceId('%s/%s', '%s')]", provider, initiativeType, name)
	if scope.managementGroup != "" {
		template.Schema = "https://schema.management.azure.com/schemas/2019-08-01/managementGroupDeploymentTemplate.json#"
		id = fmt.Sprintf("[extensionResourceId(managementGroup().id, '%s/%s', '%s')]", provider, initiativeType, name)
	}
	for i := range entries {
		entries[i].Parameters = escaped(entries[i].Parameters).(map[string]any)
	}
	initiative := armResource{Type: provider + "/" + initiativeType, APIVersion: policyAPIVersion, Name: name, Properties: map[string]any{
		"policyType": "Custom", "displayName": old.id.name + ", with exceptions", "policyDefinitions": entries,
	}}
	properties := carriedOver(old, copies)
	properties["policyDefinitionId"] = id
	assignment := armResource{
		Type: provider + "/" + assignmentType, APIVersion: policyAPIVersion, Name: old.id.name, Scope: scope.resource,
		Properties: properties,
	}
	if scope.resourceGroup != "" {
		// An initiative cannot be defined in a resource group, so the assignment gets a deployment of its own.
		nested := armTemplate{
			Schema: "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#", ContentVersion: "1.0.0.0",
			Resources: []armResource{assignment},
		}
		assignment = armResource{
			Type: "Microsoft.Resources/deployments", APIVersion: "2022-09-01", Name: name, ResourceGroup: scope.resourceGroup,
			Properties: map[string]any{"mode": "Incremental", "template": nested},
		}
	}
	if scope.resourceGroup == askedGroup {
		template.Parameters = map[string]any{"resourceGroup": map[string]string{"type": "string"}}
	}
	assignment.DependsOn = []string{id}
	template.Resources = []armResource{initiative, assignment}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(template)
	return text.Bytes(), err
}

// carriedOver returns the old assignment's own settings. What it says of a rule holds for that rule's copy too.
func carriedOver(old *resource, copies map[string]string) map[string]any {
	properties := map[string]any{}
	for _, name := range []string{
		"displayName", "description", "enforcementMode", "notScopes", "resourceSelectors", "overrides", "nonComplianceMessages",
	} {
		if value := arm.Field(old.properties, name); value != nil {
			properties[name] = escaped(value)
		}
	}
	for original, copied := range copies {
		isOriginal := func(reference any) bool { return strings.EqualFold(arm.Text(reference), original) }
		for _, override := range arm.List(properties, "overrides") {
			for _, selector := range arm.List(override, "selectors") {
				for name, listed := range arm.Object(selector) {
					if slices.ContainsFunc(arm.List(listed), isOriginal) {
						arm.Object(selector)[name] = append(arm.List(listed), copied)
					}
				}
			}
		}
		for _, message := range arm.List(properties, "nonComplianceMessages") {
			if isOriginal(arm.Field(message, "policyDefinitionReferenceId")) {
				twin := maps.Clone(arm.Object(message))
				twin["policyDefinitionReferenceId"] = copied
				properties["nonComplianceMessages"] = append(arm.List(properties, "nonComplianceMessages"), twin)
			}
		}
	}
	return properties
}

// escaped returns a copy in which ARM takes no text for an expression.
func escaped(value any) any {
	switch value := value.(type) {
	case string:
		if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
			return "[" + value
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = escaped(item)
		}
		return items
	case map[string]any:
		entries := map[string]any{}
		for key, item := range value {
			if item != nil {
				entries[key] = escaped(item)
			}
		}
		return entries
	}
	return value
}

// Commands returns the words of the az commands that delete the old assignment and deploy the template in a file.
// A word in capitals is for the user to fill in.
func (r *Replacement) Commands(file string) (remove, deploy []string) {
	scope := partsOf(r.scope)
	remove = r.assignmentCommand("delete")
	deploy = []string{"az", "deployment", "sub", "create", "--subscription", cmp.Or(scope.subscription, "SUBSCRIPTION")}
	if scope.managementGroup != "" {
		deploy = []string{"az", "deployment", "mg", "create", "--management-group-id", scope.managementGroup}
	}
	deploy = append(deploy, "--location", "REGION", "--template-file", file)
	if scope.resourceGroup == askedGroup {
		deploy = append(deploy, "--parameters", "resourceGroup=RESOURCE_GROUP")
	}
	return remove, deploy
}

// ShowCommand is the command that prints the old assignment.
func (r *Replacement) ShowCommand() []string { return r.assignmentCommand("show") }

func (r *Replacement) assignmentCommand(verb string) []string {
	scope := r.scope
	if scope == unstatedScope || arm.HasPlaceholder(scope) {
		scope = "SCOPE"
	}
	return []string{"az", "policy", "assignment", verb, "--name", r.Name, "--scope", scope}
}
