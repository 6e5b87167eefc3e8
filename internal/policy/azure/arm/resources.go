package arm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const deploymentType = "Microsoft.Resources/deployments"

// Resource is one resource that a template deploys.
type Resource struct {
	Type, Name string
	// Scope is the id of what it is deployed to. It and Name may hold placeholders.
	Scope string
	// Properties are evaluated, with an Unknown for each value that could not be.
	Properties any
	// Path is where the template declares it, such as resources[0].properties.template.resources[1].
	Path string
	// Doubt says why it is not known whether, or how many times, the resource is deployed.
	Doubt error
}

// Link is a nested deployment whose template is elsewhere.
type Link struct{ Name, Path string }

// Deploy returns the resources of the given types that a template deploys, at any depth of nested
// deployments. Each parameter is given as {"value": ...}.
func Deploy(template, parameters map[string]any, types ...string) ([]Resource, []Link) {
	root := &deployment{
		name: placeholder("deployment"), template: template, given: func() any { return parameters },
		target: targetOf(Text(template, "$schema")), budget: newBudget(), known: map[string]any{},
	}
	walk := &walk{types: types}
	walk.template(root.scope(), root.target, template, "", nil)
	return walk.resources, walk.links
}

// declaration is a resource as it is written.
type declaration struct {
	body         any
	path, symbol string
}

// is also takes a type such as Microsoft.ContainerService/managedClusters/providers/policyAssignments.
func (d declaration) is(resourceType string) bool {
	written, wanted := strings.ToLower(Text(d.body, "type")), strings.ToLower(resourceType)
	_, short, _ := strings.Cut(wanted, "/")
	return written == wanted || strings.HasSuffix("/"+written, "/providers/"+short)
}

// declarations lists resources, which languageVersion 2.0 keeps in an object by symbolic name.
func declarations(parent any, prefix string) []declaration {
	var declared []declaration
	for i, body := range List(parent, "resources") {
		declared = append(declared, declaration{body: body, path: fmt.Sprintf("%sresources[%d]", prefix, i)})
	}
	bySymbol := Object(parent, "resources")
	for _, symbol := range sortedKeys(bySymbol) {
		declared = append(declared, declaration{body: bySymbol[symbol], path: prefix + "resources." + symbol, symbol: symbol})
	}
	return declared
}

// instance is one turn of a declaration's copy loop.
type instance struct {
	declaration
	scope scope
	// within is the target of the enclosing deployment.
	within target
	doubt  error
}

// text evaluates one of the resource's own fields. One that is unknown becomes a placeholder.
func (i instance) text(name string) string {
	written := Field(i.body, name)
	value := i.scope.expand(written)
	if _, unknown := value.(Unknown); unknown {
		return derivedPlaceholder(name, []any{written, i.path, i.scope.deployment.name, i.scope.loops})
	}
	return toText(value)
}

func (s scope) instances(declared declaration) []instance {
	loop := Field(declared.body, "copy")
	if loop == nil {
		return []instance{{declaration: declared, scope: s}}
	}
	count, doubt := s.loopCount(loop)
	if doubt != nil {
		count = 1
	}
	instances := make([]instance, count)
	for i := range count {
		turn := s
		turn.loops = with(with(s.loops, "", i), Text(loop, "name"), i)
		instances[i] = instance{declaration: declared, scope: turn, doubt: doubt}
	}
	return instances
}

// deployed evaluates the condition. Where that fails, the resource counts, with a doubt.
func (i *instance) deployed() bool {
	condition := Field(i.body, "condition")
	if condition == nil {
		return Field(i.body, "existing") != true
	}
	value, err := settled(i.scope.expand(condition))
	if text := strings.ToLower(toText(value)); text == "true" || text == "false" {
		return text == "true" && Field(i.body, "existing") != true
	}
	i.doubt = cmp.Or(i.doubt, err, fmt.Errorf("its condition is of type %s, not bool", TypeOf(value)))
	return true
}

type walk struct {
	types     []string
	resources []Resource
	links     []Link
}

func (w *walk) template(s scope, where target, template any, prefix string, doubt error) {
	for _, declared := range declarations(template, prefix) {
		wanted := slices.IndexFunc(w.types, declared.is)
		if wanted < 0 && !declared.is(deploymentType) {
			// A child resource does not take its parent's condition.
			w.template(s, where, declared.body, declared.path+".", doubt)
			continue
		}
		for _, instance := range s.instances(declared) {
			exhausted := s.spend()
			instance.within, instance.doubt = where, cmp.Or(doubt, instance.doubt, exhausted)
			if !instance.deployed() {
				continue
			}
			if wanted >= 0 {
				w.resources = append(w.resources, instance.resource(w.types[wanted]))
			} else {
				w.nested(instance)
			}
			if exhausted != nil {
				break
			}
		}
	}
}

func (w *walk) nested(deployed instance) {
	template := Object(deployed.body, "properties", "template")
	if template == nil {
		// Bicep keeps a template that it loads from a file in a variable.
		template, _ = deployed.scope.expand(Field(deployed.body, "properties", "template")).(map[string]any)
	}
	if template == nil {
		w.links = append(w.links, Link{Name: deployed.text("name"), Path: deployed.path})
		return
	}
	inner, where := deployed.enter(template)
	w.template(inner, where, template, deployed.path+".properties.template.", deployed.doubt)
}

func (i instance) resource(resourceType string) Resource {
	scope := i.text("scope")
	switch {
	case scope == "":
		scope = i.within.id()
	case !strings.HasPrefix(scope, "/"):
		scope = i.within.id() + "/providers/" + scope
	}
	name := i.text("name")
	if parent, own, found := strings.Cut(name, "/Microsoft.Authorization/"); found {
		parentType, _, _ := strings.Cut(Text(i.body, "type"), "/providers/")
		scope, name = i.within.id()+"/providers/"+parentType+"/"+parent, own
	}
	return Resource{
		Type: resourceType, Name: name, Scope: strings.TrimSuffix(scope, "/"),
		Properties: i.scope.expand(Field(i.body, "properties")), Path: i.path, Doubt: i.doubt,
	}
}
