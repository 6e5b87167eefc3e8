package arm

import (
	"fmt"
	"slices"
	"strings"
)

// target is where a deployment puts its resources. With nothing set it is the tenant.
type target struct{ managementGroup, subscription, resourceGroup string }

func (t target) id() string {
	switch {
	case t.resourceGroup != "":
		return "/subscriptions/" + t.subscription + "/resourceGroups/" + t.resourceGroup
	case t.subscription != "":
		return "/subscriptions/" + t.subscription
	case t.managementGroup != "":
		return "/providers/Microsoft.Management/managementGroups/" + t.managementGroup
	}
	return ""
}

// targetOf tells the level of a deployment from its template's $schema. The names are the deployer's choice.
func targetOf(schema string) target {
	switch schema = strings.ToLower(schema); {
	case strings.Contains(schema, "tenantdeployment"):
		return target{}
	case strings.Contains(schema, "managementgroupdeployment"):
		return target{managementGroup: placeholder("management-group")}
	case strings.Contains(schema, "subscriptiondeployment"):
		return target{subscription: placeholder("subscription")}
	}
	return target{subscription: placeholder("subscription"), resourceGroup: placeholder("resource-group")}
}

// contextFunction calls a function that reads the scope.
func (s scope) contextFunction(name string, a *arguments) (value any, found bool) {
	switch {
	case name == "lambdavariables":
		return bound(a, s.lambdas, a.text(0)), true
	case name == "parameters" && s.arguments != nil:
		return bound(a, s.arguments, a.text(0)), true
	case name == "parameters" && s.deployment == nil:
		return s.policyParameter(a.text(0)), true
	case s.deployment == nil:
		return nil, false
	case strings.Contains(name, "."):
		return s.userFunction(name, a), true
	}
	switch name {
	case "parameters":
		return s.deployment.parameter(a.text(0)), true
	case "variables":
		return s.deployment.variable(a.text(0)), true
	case "copyindex":
		return s.copyIndex(a), true
	case "reference":
		return s.deployment.reference(a.text(0)), true
	case "deployment":
		return map[string]any{"name": s.deployment.name, "location": placeholder("location")}, true
	}
	return s.deployment.target.function(name, a)
}

func bound(a *arguments, values map[string]any, name string) any {
	value, found := Lookup(values, name)
	if !found {
		return a.fail("%q is not defined here", name)
	}
	return value
}

func (s scope) copyIndex(a *arguments) any {
	loop, offset := "", int64(0)
	for i, value := range a.values {
		if name, isName := value.(string); isName {
			loop = name
		} else {
			offset = a.number(i)
		}
	}
	index, _ := bound(a, s.loops, loop).(int64)
	return index + offset
}

func (s scope) userFunction(name string, a *arguments) any {
	namespace, member, _ := strings.Cut(name, ".")
	for _, group := range List(s.deployment.template, "functions") {
		declared := Field(group, "members", member)
		if declared == nil || !strings.EqualFold(Text(group, "namespace"), namespace) {
			continue
		}
		s.arguments = map[string]any{}
		for i, parameter := range List(declared, "parameters") {
			s.arguments[Text(parameter, "name")] = a.at(i)
		}
		return s.expand(Field(declared, "output", "value"))
	}
	return a.fail("the template defines no such function")
}

func (t target) function(name string, a *arguments) (value any, found bool) {
	subscription := target{subscription: t.subscription}
	switch name {
	case "tenant":
		return map[string]any{"tenantId": placeholder("tenant")}, true
	case "managementgroup":
		return map[string]any{"id": t.id(), "name": t.managementGroup}, t.managementGroup != ""
	case "subscription":
		return map[string]any{
			"id": subscription.id(), "subscriptionId": t.subscription,
			"tenantId": placeholder("tenant"), "displayName": placeholder("subscription-name"),
		}, t.subscription != ""
	case "resourcegroup":
		return map[string]any{
			"id": t.id(), "name": t.resourceGroup, "location": placeholder("location"),
			"tags": Unknown{"the resource group's tags are known only in Azure"},
		}, t.resourceGroup != ""
	}
	if !strings.HasSuffix(name, "resourceid") {
		return nil, false
	}
	// The arguments before the type, which is the first with a slash, name another scope.
	typeIndex := slices.IndexFunc(a.values, func(value any) bool { return strings.Contains(toText(value), "/") })
	switch {
	case name == "tenantresourceid":
		t = target{}
	case name == "managementgroupresourceid" && typeIndex == 1:
		t = target{managementGroup: a.text(0)}
	case name == "managementgroupresourceid":
	case name == "subscriptionresourceid" && typeIndex == 1:
		t = target{subscription: a.text(0)}
	case name == "subscriptionresourceid":
		t = subscription
	case name == "resourceid" && typeIndex == 2:
		t = target{subscription: a.text(0), resourceGroup: a.text(1)}
	case name == "resourceid" && typeIndex == 1:
		t.resourceGroup = a.text(0)
	case name == "resourceid":
		t.managementGroup = ""
	default:
		return nil, false
	}
	if typeIndex < 0 {
		return a.fail("no argument is a resource type"), true
	}
	return resourceID(a, t.id(), typeIndex), true
}

// resourceID makes an id under parent from the type at typeIndex and the names that follow it.
func resourceID(a *arguments, parent string, typeIndex int) any {
	types := strings.Split(strings.Trim(a.text(typeIndex), "/"), "/")
	id := strings.TrimSuffix(parent, "/") + "/providers/" + types[0]
	for i, segment := range types[1:] {
		id += fmt.Sprintf("/%s/%s", segment, a.text(typeIndex+1+i))
	}
	return id
}
