package arm

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

func decode(t *testing.T, text string) map[string]any {
	t.Helper()
	var value map[string]any
	if err := utiljson.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func show(value any) string {
	if unknown, is := value.(Unknown); is {
		return "unknown: " + unknown.Why
	}
	return toText(value)
}

const thingType = "Test.Provider/things"

func evaluateInTemplate(t *testing.T, expression string) any {
	t.Helper()
	template := decode(t, `{
		"parameters": {
			"Name": {"type": "string", "defaultValue": "[concat('a', 'b')]"}, "given": {"type": "int", "defaultValue": 1},
			"required": {"type": "string"}, "password": {"type": "secureString"}},
		"variables": {
			"loop": "[variables('loop')]", "mixed": {"good": 1, "bad": "[reference('x').y]"},
			"copy": [{"name": "numbers", "count": 3, "input": "[copyIndex('numbers', 1)]"}]},
		"functions": [{"namespace": "my", "members": {
			"twice": {"parameters": [{"name": "x"}], "output": {"value": "[concat(parameters('x'), parameters('x'))]"}},
			"forever": {"output": {"value": "[my.forever()]"}}}}]}`)
	template["resources"] = []any{map[string]any{"type": thingType, "name": "x", "properties": expression}}
	resources, _ := Deploy(template, decode(t, `{"GIVEN": {"value": 7}, "password": {"value": "hunter2"}}`), thingType)
	return resources[0].Properties
}

func TestExpressions(t *testing.T) {
	for expression, want := range map[string]string{
		"plain":                                         "plain",
		"[not closed":                                   "[not closed",
		"[[parameters('x')]":                            "[parameters('x')]",
		"[ Concat( 'it''s', ' ', -1 ) ]":                "it's -1",
		"[parameters('name')]":                          "ab",
		"[parameters('given')]":                         "7",
		"[variables('numbers')]":                        "[1,2,3]",
		"[variables('mixed').GOOD]":                     "1",
		"[my.twice('a')]":                               "aa",
		"[format('{0}-{1}{{}}', 'a', 2)]":               "a-2{}",
		"[if(equals(1, 1), 'yes', div(1, 0))]":          "yes",
		"[or(parameters('required'), true())]":          "True",
		"[union(createArray(1, 2), createArray(2, 3))]": "[1,2,3]",
		"[union(json('{\"a\":{\"b\":1}}'), json('{\"a\":{\"c\":2}}'))]":                                    `{"a":{"b":1,"c":2}}`,
		"[intersection(createArray(1, 2), createArray(2, 3))]":                                             "[2]",
		"[split('a,b;c', createArray(',', ';'))[2]]":                                                       "c",
		"[concat(take('abc', 9), skip('abc', 1), last('xy'))]":                                             "abcbcy",
		"[padLeft(7, 3, '0')]":                                                                             "007",
		"[base64ToString(base64(substring('hello', 1, 3)))]":                                               "ell",
		"[coalesce(tryGet(createObject('a', 1), 'b'), max(range(2, 3)))]":                                  "4",
		"[map(range(1, 2), lambda('n', mul(lambdaVariables('n'), 2)))]":                                    "[2,4]",
		"[filter(range(1, 3), lambda('n', less(lambdaVariables('n'), 2)))]":                                "[1]",
		"[toObject(createArray('a'), lambda('k', lambdaVariables('k')))]":                                  `{"a":"a"}`,
		"[reduce(range(1, 3), 0, lambda('s', 'n', add(lambdaVariables('s'), lambdaVariables('n'))))]":      "6",
		"[sort(createArray(2, 3, 1), lambda('a', 'b', less(lambdaVariables('a'), lambdaVariables('b'))))]": "[1,2,3]",

		"[subscriptionResourceId('A.B/c', 'd')]":      "/subscriptions/‹subscription›/providers/A.B/c/d",
		"[tenantResourceId('A.B/c', 'd')]":            "/providers/A.B/c/d",
		"[resourceId('s', 'g', 'A.B/c/e', 'd', 'f')]": "/subscriptions/s/resourceGroups/g/providers/A.B/c/d/e/f",
		"[extensionResourceId(resourceGroup().id, 'A.B/c', 'd')]": "/subscriptions/‹subscription›" +
			"/resourceGroups/‹resource-group›/providers/A.B/c/d",

		"[last(split(resourceId('A.B/c', 'd'), '/'))]": "d",
	} {
		if got := show(evaluateInTemplate(t, expression)); got != want {
			t.Errorf("%s = %s, want %s", expression, got, want)
		}
	}
}

func TestWhatOnlyAzureKnowsIsNeverGuessed(t *testing.T) {
	for expression, want := range map[string]string{
		"[parameters('required')]":                         "has no value",
		"[parameters('password')]":                         "is secret",
		"[variables('loop')]":                              "depends on itself",
		"[variables('mixed')]":                             "reference()",
		"[my.forever()]":                                   "without end",
		"[listKeys('a', 'b')]":                             "outside Azure",
		"[equals(resourceGroup().location, 'westeurope')]": "‹location›",
		"[length(resourceGroup().name)]":                   "‹resource-group›",
		"[contains(createArray(resourceGroup().name), 1)]": "‹resource-group›",
		"[take(concat('a', uniqueString('b')), 2)]":        "‹take-",
		"[guid(resourceGroup().id)]":                       "‹guid-",
		"[concat('a']":                                     "malformed",
		"[add('a', 1)]":                                    "argument 1 is of type string, not int",
		"[createArray(1)[1]]":                              "has none",
	} {
		if err := Known(evaluateInTemplate(t, expression)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", expression, err, want)
		}
	}
}

func TestNoArgumentsMakeAFunctionPanic(t *testing.T) {
	names := []string{"if", "and", "map", "reduce", "toObject", "sort", "mapValues", "groupBy", "resourceId", "copyIndex", "reference"}
	for _, functions := range []map[string]function{scalarFunctions, collectionFunctions} {
		for name := range functions {
			names = append(names, name)
		}
	}
	operands := []string{
		"''", "'a/b'", "'{9}'", "0", "-1", "9223372036854775807", "null()", "true()", "createArray()", "createArray(1, 'a')",
		"createObject('a', 1)", "resourceGroup()", "resourceGroup().id", "lambda('x', lambdaVariables('x'))",
	}
	for _, name := range names {
		random := rand.New(rand.NewPCG(1, 2))
		for range 200 {
			args := make([]string, random.IntN(4))
			for i := range args {
				args[i] = operands[random.IntN(len(operands))]
			}
			expression := fmt.Sprintf("[%s(%s)]", name, strings.Join(args, ", "))
			if got := show(evaluateInTemplate(t, expression)); strings.Contains(got, "malformed") {
				t.Fatalf("%s: %s", expression, got)
			}
		}
	}
}

func TestDeploy(t *testing.T) {
	for name, test := range map[string]struct{ template, want string }{
		"conditions and loops": {
			`{"resources": [
				{"type": "Test.Provider/things", "name": "off", "condition": "[equals(1, 2)]"},
				{"type": "Other/things", "name": "[nonsense()]"},
				{"type": "test.provider/THINGS", "name": "[concat('n', copyIndex())]", "copy": {"name": "c", "count": 3},
				 "condition": "[not(equals(copyIndex(), 1))]", "scope": "/s",
				 "properties": {"copy": [{"name": "list", "count": "[copyIndex()]", "input": "[copyIndex('list')]"}]}}]}`,
			`/s n0 {"list":[]}; /s n2 {"list":[0,1]}`,
		},
		"an unknown condition reaches nested resources": {
			`{"resources": [{"type": "Microsoft.Resources/deployments", "condition": "[parameters('on')]", "properties": {"template":
				{"resources": [{"type": "Test.Provider/things", "name": "a", "scope": "/s"}]}}}]}`,
			`/s a  doubt: the template declares no parameter "on"`,
		},
		"outer and inner scopes": {
			`{"$schema": "subscriptionDeploymentTemplate.json", "variables": {"v": "outer"}, "resources": [
				{"type": "Microsoft.Resources/deployments", "resourceGroup": "g", "properties": {"template":
					{"variables": {"v": "inner"}, "resources": [{"type": "Test.Provider/things", "name": "[variables('v')]"}]}}},
				{"type": "Microsoft.Resources/deployments", "subscriptionId": "s", "resourceGroup": "g", "properties": {
					"expressionEvaluationOptions": {"scope": "Inner"}, "parameters": {"p": {"value": "[variables('v')]"}},
					"template": {"parameters": {"p": {}}, "variables": {"v": "inner"}, "resources": [
						{"type": "Test.Provider/things", "name": "[variables('v')]",
							"properties": "[concat(parameters('p'), resourceGroup().name)]"}]}}}]}`,
			`/subscriptions/‹subscription›/resourceGroups/g outer ; /subscriptions/s/resourceGroups/g inner outerg`,
		},
		"a module's output, by symbolic name": {
			`{"$schema": "tenantDeploymentTemplate.json", "languageVersion": "2.0", "resources": {
				"old": {"type": "Test.Provider/things", "name": "old", "existing": true},
				"module": {"type": "Microsoft.Resources/deployments", "name": "m", "properties": {"template":
					{"variables": {"id": "out"}, "outputs": {"id": {"value": "[variables('id')]"}}}}},
				"thing": {"type": "Test.Provider/things", "name": "[reference('module').outputs.id.value]",
					"properties":
					"[reference(tenantResourceId('Microsoft.Resources/deployments', 'm'), '2022-09-01').outputs.id.value]"}}}`,
			` out out`,
		},
		"a linked template": {
			`{"resources": [{"type": "Microsoft.Resources/deployments", "name": "far", "properties": {"templateLink": ` +
				`{"relativePath": "x.json"}}}]}`,
			`link far resources[0]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			resources, links := Deploy(decode(t, test.template), nil, thingType)
			var got []string
			for _, resource := range resources {
				line := resource.Scope + " " + resource.Name + " " + show(resource.Properties)
				if resource.Doubt != nil {
					line += " doubt: " + resource.Doubt.Error()
				}
				got = append(got, line)
			}
			for _, link := range links {
				got = append(got, "link "+link.Name+" "+link.Path)
			}
			if joined := strings.Join(got, "; "); joined != test.want {
				t.Errorf("got  %s\nwant %s", joined, test.want)
			}
		})
	}
}
