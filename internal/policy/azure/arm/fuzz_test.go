package arm

import (
	"testing"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// FuzzExpression checks that any expression has a value or is unknown, and the same each time.
func FuzzExpression(f *testing.F) {
	for _, seed := range []string{
		"[concat('it''s', -1, parameters('name'))]", "[variables('mixed')['good']]", "[format('{0}{{', my.twice('a'))]", "[[a]",
		"[map(range(0, 3), lambda('n', mul(lambdaVariables('n'), 2)))]",
		"[reduce(range(0, 99), 'ab', lambda('a', 'b', concat(lambdaVariables('a'), lambdaVariables('a'))))]",
		"[padLeft(substring('abc', 1, 2), 9, '0')]", "[take(skip(split('a,b', ','), 1), 1)[0]]", "[json('{\"a\": [1]}').a]",
		"[replace(base64('a'), 'Y', 'YY')]",
		"[union(createObject('a', 1), createObject('b', createArray(div(4, 2))))]", "[resourceId('a/b', 'c')]", "[my.forever()]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		if first, again := show(evaluateInTemplate(t, expression)), show(evaluateInTemplate(t, expression)); first != again {
			t.Errorf("%q is %s, and then %s", expression, first, again)
		}
	})
}

func FuzzDeploy(f *testing.F) {
	f.Add(`{"parameters": {"a": {"type": "array", "defaultValue": [1]}},
		"variables": {"copy": [{"name": "v", "count": 2, "input": "[copyIndex('v')]"}]},
		"resources": [{"type": "Test.Provider/things", "name": "[string(copyIndex())]", "condition": true,
			"copy": {"name": "c", "count": "[length(parameters('a'))]"}, "properties": {}}]}`)
	f.Add(`{"resources": {"inner": {"type": "Microsoft.Resources/deployments", "name": "a",
		"properties": {"expressionEvaluationOptions": {"scope": "inner"},
		"parameters": {"p": {"value": 1}}, "template": {"resources": [{"type": "Test.Provider/things", "name": "b", "scope": "c"}]}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var template map[string]any
		if utiljson.Unmarshal([]byte(text), &template) != nil {
			return
		}
		first, _ := Deploy(template, nil, thingType)
		if again, _ := Deploy(template, nil, thingType); len(first) != len(again) {
			t.Errorf("%d resources, and then %d", len(first), len(again))
		}
	})
}
