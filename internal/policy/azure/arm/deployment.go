package arm

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// deployment is one template with its parameters. Values are worked out when first asked for, so one that
// nothing of interest uses cannot fail.
type deployment struct {
	name     string
	template map[string]any
	// given holds the parameters, each as {"value": ...}. It may be an Unknown.
	given  func() any
	target target
	depth  int
	budget *int
	known  map[string]any
}

func (d *deployment) scope() scope { return scope{deployment: d, depth: d.depth, budget: d.budget} }

func (d *deployment) remember(kind, name string, work func() any) any {
	key := kind + "/" + strings.ToLower(name)
	if value, found := d.known[key]; found {
		return value
	}
	d.known[key] = Unknown{fmt.Sprintf("the %s %q depends on itself", kind, name)}
	value := work()
	d.known[key] = value
	return value
}

func (d *deployment) parameter(name string) any {
	return d.remember("parameter", name, func() any {
		declared := Object(d.template, "parameters", name)
		if declared == nil {
			return Unknown{fmt.Sprintf("the template declares no parameter %q", name)}
		}
		if strings.HasPrefix(strings.ToLower(Text(declared, "type")), "secure") {
			// A secret must not find its way into a constraint, and from there into a report.
			return Unknown{fmt.Sprintf("the parameter %q is secret, and is not read", name)}
		}
		given := Field(d.given(), name)
		if value := Field(given, "value"); value != nil {
			return value
		}
		if Field(given, "reference") != nil {
			return Unknown{fmt.Sprintf("the parameter %q comes from a key vault", name)}
		}
		if value, found := Lookup(declared, "defaultValue"); found || Field(declared, "nullable") == true {
			return d.scope().expand(value)
		}
		return Unknown{fmt.Sprintf("the template's parameter %q has no value; give a parameter file with --assume", name)}
	})
}

func (d *deployment) variable(name string) any {
	return d.remember("variable", name, func() any {
		for _, loop := range propertyLoops("copy", Field(d.template, "variables", "copy")) {
			if strings.EqualFold(Text(loop, "name"), name) {
				return d.scope().expandLoop(loop)
			}
		}
		if value, found := Lookup(Object(d.template, "variables"), name); found {
			return d.scope().expand(value)
		}
		return Unknown{fmt.Sprintf("the template declares no variable %q", name)}
	})
}

// reference gives the outputs of a nested deployment, which is how Bicep's modules hand on an id.
// The state of any other resource is Azure's to know.
func (d *deployment) reference(id string) any {
	return d.remember("reference to", id, func() any {
		var outputs any = Unknown{fmt.Sprintf("reference() reads the state of %q in Azure", path.Base(id))}
		for _, declared := range declarations(d.template, "") {
			if !declared.is(deploymentType) {
				continue
			}
			for i, instance := range d.scope().instances(declared) {
				if id != declared.symbol && id != fmt.Sprintf("%s[%d]", declared.symbol, i) && !instance.isNamedBy(id) {
					continue
				}
				if template := Object(declared.body, "properties", "template"); template != nil {
					inner, _ := instance.enter(template)
					outputs = map[string]any{"outputs": inner.outputs(template)}
				}
			}
		}
		return outputs
	})
}

func (s scope) outputs(template map[string]any) map[string]any {
	outputs := map[string]any{}
	for _, name := range sortedKeys(Object(template, "outputs")) {
		output := Field(template, "outputs", name)
		if loop := Field(output, "copy"); loop != nil {
			outputs[name] = map[string]any{"value": s.expandLoop(loop)}
		} else {
			outputs[name] = map[string]any{"value": s.expand(Field(output, "value"))}
		}
	}
	return outputs
}

func (i instance) isNamedBy(id string) bool {
	name := i.text("name")
	return name != "" && (strings.EqualFold(id, name) || strings.HasSuffix(strings.ToLower(id), strings.ToLower(deploymentType+"/"+name)))
}

// enter returns the scope in which a nested template's expressions are evaluated, and where it deploys.
func (i instance) enter(template map[string]any) (scope, target) {
	outer := i.scope.deployment
	where := i.nestedTarget()
	evaluation := Text(i.body, "properties", "expressionEvaluationOptions", "scope")
	innerByDefault := evaluation == "" && strings.HasPrefix(Text(outer.template, "languageVersion"), "2")
	if !strings.EqualFold(evaluation, "inner") && !innerByDefault {
		return i.scope, where
	}
	inner := &deployment{
		name: i.text("name"), template: template, target: where,
		depth: i.scope.depth + 1, budget: i.scope.budget, known: map[string]any{},
	}
	inner.given = func() any {
		return inner.remember("parameters of", inner.name, func() any {
			return i.scope.expand(Field(i.body, "properties", "parameters"))
		})
	}
	return inner.scope(), where
}

func (i instance) nestedTarget() target {
	where := cmp.Or(i.within, i.scope.deployment.target)
	if scope := i.text("scope"); scope == "/" {
		return target{}
	} else if scope != "" {
		return target{managementGroup: path.Base(scope)}
	}
	if subscription := i.text("subscriptionId"); subscription != "" {
		where = target{subscription: subscription}
	}
	if group := i.text("resourceGroup"); group != "" {
		where = target{subscription: cmp.Or(where.subscription, placeholder("subscription")), resourceGroup: group}
	}
	return where
}
