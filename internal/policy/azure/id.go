package azure

import (
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/policy/azure/arm"
)

const provider = "Microsoft.Authorization"

// The resource types, without their provider.
const (
	assignmentType = "policyAssignments"
	definitionType = "policyDefinitions"
	initiativeType = "policySetDefinitions"
	exemptionType  = "policyExemptions"
)

// unstatedScope is the scope of a file that names none. That of a built-in definition is "".
const unstatedScope = "?"

// resourceID is SCOPE/providers/Microsoft.Authorization/TYPE/NAME, with /versions/VERSION after it or not.
type resourceID struct{ scope, resourceType, name, version string }

func parseID(id string) (resourceID, bool) {
	segments := strings.Split(strings.TrimSuffix(id, "/"), "/")
	var parsed resourceID
	if n := len(segments); n > 5 && strings.EqualFold(segments[n-2], "versions") {
		parsed.version, segments = segments[n-1], segments[:n-2]
	}
	n := len(segments)
	if n < 4 || !strings.EqualFold(segments[n-3], provider) {
		return resourceID{}, false
	}
	parsed.scope, parsed.resourceType, parsed.name = strings.Join(segments[:n-4], "/"), knownType(segments[n-2]), segments[n-1]
	return parsed, parsed.resourceType != ""
}

// knownType returns the usual spelling of a policy resource's type, or "".
func knownType(name string) string {
	for _, known := range []string{assignmentType, definitionType, initiativeType, exemptionType} {
		if strings.EqualFold(name, known) {
			return known
		}
	}
	return ""
}

func (id resourceID) String() string {
	return strings.TrimPrefix(id.scope, unstatedScope) + "/providers/" + provider + "/" + id.resourceType + "/" + id.name
}

// mayBe reports whether the two can be one resource. A part of a scope that a file leaves open matches any.
func (id resourceID) mayBe(other resourceID) bool {
	if id.resourceType != other.resourceType || !strings.EqualFold(id.name, other.name) {
		return false
	}
	return id.scope == unstatedScope || other.scope == unstatedScope ||
		slices.EqualFunc(strings.Split(id.scope, "/"), strings.Split(other.scope, "/"), func(a, b string) bool {
			return strings.EqualFold(a, b) || arm.HasPlaceholder(a) || arm.HasPlaceholder(b)
		})
}

// noun is what a person calls the resource.
func (id resourceID) noun() string {
	return map[string]string{
		assignmentType: "assignment", definitionType: "definition", initiativeType: "initiative", exemptionType: "exemption",
	}[id.resourceType]
}

// versionsCommand is the command that prints every version of a definition or an initiative.
func (id resourceID) versionsCommand() string {
	return "az rest --url '" + id.String() + "/versions?api-version=2023-04-01'"
}

// showCommand is the command that prints its newest version.
func (id resourceID) showCommand() string {
	command := "az policy definition show --name " + id.name
	if id.resourceType == initiativeType {
		command = "az policy set-definition show --name " + id.name
	}
	switch segments := strings.Split(id.scope, "/"); {
	case arm.HasPlaceholder(id.scope):
	case len(segments) == 5 && strings.EqualFold(segments[3], "managementGroups"):
		command += " --management-group " + segments[4]
	case len(segments) >= 3 && strings.EqualFold(segments[1], "subscriptions"):
		command += " --subscription " + segments[2]
	}
	return command
}
