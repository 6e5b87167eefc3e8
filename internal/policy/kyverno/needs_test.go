package kyverno

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestWhatReachesBeyondTheRequestIsFound(t *testing.T) {
	for expression, want := range map[string]string{
		`object.spec.http.port == 80 && request.resource.resource == 'http'`: "",
		`object.spec.resources.all(resource, resource.name != '')`:           "",
		`object.spec.resources.all(resource, resource.List('v1') == [])`:     callsCluster,
		`resource.Get('v1', 'configmaps', 'a', 'b').data`:                    callsCluster,
		`[http].all(client, client.Get(object.url).ok)`:                      callsService,
		`.http.Post(object.url, object)`:                                     callsService,
		`globalContext.Get('a', '')`:                                         readsGlobalContext,
		`image.GetMetadata(object.image).config`:                             callsRegistry,
		`image(object.image).registry() == 'a'`:                              "",
	} {
		if got := reachOf(expression); got != want {
			t.Errorf("%s: got %q, want %q", expression, got, want)
		}
	}
	for rule, want := range map[string]string{
		`{validate: {foreach: [{foreach: [{context: [{apiCall: {service: {url: x}}}]}]}]}}`: callsService,
		`{mutate: {foreach: [{context: [{imageRegistry: {reference: x}}]}]}}`:               callsRegistry,
		`{context: [{globalReference: {name: x}}]}`:                                         readsGlobalContext,
		`{preconditions: {all: [{key: "{{ is_external_url(request.object.url) }}"}]}}`:      "it looks up a name in DNS",
		`{validate: {pattern: {value: willrun-redacted-0a}}}`:                               redactedPolicy,
		`{context: [{variable: {value: 1}}], validate: {message: "{{ request.name }}"}}`:    "",
	} {
		if got := classicNeeds(gjson.ParseBytes(toJSON(t, rule)), policyContext{}).obstacle; got != want {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
}

func TestKindSelectors(t *testing.T) {
	for text, want := range map[string]kindSelector{
		"Pod": {"*", "*", "Pod", ""}, "v1/Pod": {"*", "v1", "Pod", ""}, "*/Pod": {"*", "*", "Pod", ""}, "*/*": {"*", "*", "*", "*"},
		"*/scale": {"*", "*", "*", "scale"}, "Pod/exec": {"*", "*", "Pod", "exec"}, "Pod.exec": {"*", "*", "Pod", "exec"},
		"v1/Pod/exec": {"*", "v1", "Pod", "exec"}, "apps/v1/Deployment": {"apps", "v1", "Deployment", ""},
		"networking.k8s.io/*/Ingress/status": {"networking.k8s.io", "*", "Ingress", "status"},
	} {
		if got := parseKind(text); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
