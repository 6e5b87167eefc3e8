package azure

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/willrun/willrun/internal/manifest"
)

func TestConstraintIsTheAddOns(t *testing.T) {
	result := resolve(t, fullLibrary(t), "", assignmentText(definitionID,
		`, "parameters": {"EFFECT": {"value": "deny"}, "excludedNamespaces": {"value": ["shop"]}, "allowed": {"value": {"paths": `+
			`["/var/log"]}}}`))
	want := `{"enforcementAction":"deny","match":{"excludedNamespaces":["shop","kube-system","gatekeeper-system"],` +
		`"kinds":[{"apiGroups":[""],"kinds":["Pod"]}],"source":"Original"},"parameters":{"made":"2.0.0","paths":["/var/log"]}}`
	if got := fields(result, "spec"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if len(result.Objects) != 2 || !isTemplate(result.Objects[0]) {
		t.Fatalf("objects: %v", result.Objects)
	}
	constraint := result.Objects[1]
	if !regexp.MustCompile(`^azurepolicy-k8sazurev3hostfilesystem-[0-9a-f]{20}$`).MatchString(constraint.Name) {
		t.Errorf("name %s", constraint.Name)
	}
	if origin, _ := OriginOf(constraint); origin != (Origin{Assignment: assignmentID, Definition: definitionID}) {
		t.Errorf("origin %+v", origin)
	}
}

func TestAssignments(t *testing.T) {
	override := func(value, selectors string) string {
		return fmt.Sprintf(`, "overrides": [{"kind": "policyEffect", "value": %q, "selectors": [%s]}]`, value, selectors)
	}
	for name, test := range map[string]struct {
		target, more, actions string
		remarks               []string
	}{
		"default effect": {definitionID, `, "parameters": null`, "dryrun", nil},
		"upper case":     {strings.ToUpper(definitionID), withEffect("DENY"), "deny", nil},
		"disabled":       {definitionID, withEffect("disabled"), "", nil},
		"warn":           {definitionID, `, "parameters": {"warn": {"value": true}}`, "warn", nil},
		"not enforced":   {initiativeID, `, "enforcementMode": "DoNotEnforce"`, "dryrun dryrun", nil},
		"initiative":     {initiativeID, "", "deny dryrun", nil},
		"its parameters": {initiativeID, withEffect("Audit"), "dryrun", nil},
		"override all":   {initiativeID, override("Deny", ""), "deny deny", nil},
		"override in": {initiativeID, override("Disabled", `{"kind": "policyDefinitionReferenceId", "in": ["first"], "notIn": null}`),
			"dryrun", nil},
		"override notIn": {initiativeID, override("Disabled", `{"kind": "policyDefinitionReferenceId", "notIn": ["First"]}`), "deny", nil},
		"override by location": {definitionID, override("Deny", `{"kind": "resourceLocation", "in": ["westeurope"]}`), "dryrun",
			[]string{"blocking=true", "location"}},
		"notScopes": {definitionID, `, "resourceSelectors": [{"name": "x"}]`, "dryrun", []string{"blocking=false", "resourceSelectors"}},
		"misspelt parameter": {definitionID, ",\n\"parameters\": {\n\"efect\": {\"value\": \"Deny\"}}", "dryrun",
			[]string{"azure-assignment-invalid file0.json:3", `"efect"`}},
		"wrong type": {definitionID, `, "parameters": {"effect": {"value": "Deny"}, "excludedNamespaces": {"value": "shop"}}`, "",
			[]string{"azure-assignment-invalid", "must be of type Array", "blocking=true"}},
		"not wrapped": {definitionID, `, "parameters": {"effect": "Deny"}`, "", []string{"blocking=true", "is not written as"}},
		"override of no rule": {initiativeID, override("Disabled", `{"kind": "policyDefinitionReferenceId", "in": ["Third"]}`),
			"deny dryrun",
			[]string{"azure-assignment-invalid", `"Third"`}},
		"against the schema": {definitionID, `, "parameters": {"allowed": {"value": {}}}`, "",
			[]string{"does not fit its schema", "paths"}},
		"no such effect": {definitionID, withEffect("Block"), "", []string{"allows only", "blocking=true"}},
		"missing definition": {definitionID + "-x", withEffect("Deny"), "", []string{
			"blocking=true", "az policy definition show --name no-paths-x",
		}},
		"missing, odd effect": {definitionID + "-x", withEffect("Denny"), "", []string{"blocking=true"}},
		"missing, audited":    {definitionID + "-x", withEffect("Audit"), "", []string{"blocking=false"}},
		"missing initiative": {"/subscriptions/s1" + initiativeID + "-x", "", "",
			[]string{"blocking=true", "az policy set-definition show --name standard-x --subscription s1"}},
		"pin not at hand": {definitionID, `, "definitionVersion": "3.*.*"`, "dryrun", []string{"azure-version-differs", "3.*.*", "2.0.0"}},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, resolve(t, fullLibrary(t), "", assignmentText(test.target, test.more)), test.actions, test.remarks...)
		})
	}
}

func TestPinsChooseTheVersion(t *testing.T) {
	if got := fields(resolve(t, fullLibrary(t), "", assignmentText(initiativeID, "")), "spec.parameters.made"); got != "1.2.0 2.0.0" {
		t.Errorf("versions %s", got)
	}
}

func TestShapes(t *testing.T) {
	resource := `{"type": "Microsoft.Authorization/policyAssignments", "apiVersion": "2023-04-01", "name": "guard",
		"properties": {"policyDefinitionId": "` + definitionID + `"` + withEffect("Deny") + `}}`
	for name, text := range map[string]string{
		"resource": resource,
		"array":    "[" + resource + "]",
		"REST":     `{"value": [` + resource + `], "nextLink": null}`,
		"template": `{"contentVersion": "1.0.0.0", "resources": [` + resource + `]}`,
		"comments": "// head: x\n{/* a\n*/ \"$schema\": \"https://x/deploymentTemplate.json#\", // \"b\n\"resources\": [" + resource +
			",],}",
		"broken line": `{"contentVersion": "1", "resources": [` +
			strings.Replace(resource, `"Deny"`, "\"[concat('De',\n\t'ny')]\"", 1) + `]}`,
		"PowerShell": `{"Name": "guard", "Properties": {"PolicyDefinitionId": "` + definitionID + `"` + withEffect("Deny") + `}}`,
	} {
		t.Run(name, func(t *testing.T) { expect(t, resolve(t, fullLibrary(t), "", text), "deny") })
	}
	for _, text := range []string{`{"replicas": 1}`, `{"value": [1]}`, `"text"`, `{}`} {
		if Recognises(manifest.Document{JSON: []byte(text)}) {
			t.Errorf("recognised %s", text)
		}
	}
}

const customInitiative = `{"$schema": "https://x/subscriptionDeploymentTemplate.json#",
	"parameters": {"effect": {"type": "string"}, "on": {"type": "bool", "defaultValue": true}},
	"resources": [
		{"type": "Microsoft.Authorization/policySetDefinitions", "name": "[concat('mine-', uniqueString(subscription().id))]",
			"properties": {
			"parameters": {"effect": {"type": "String"}},
			"policyDefinitions": [{"policyDefinitionId": "` + definitionID +
	`", "parameters": {"effect": {"value": "[[parameters('effect')]"}}}]}},
		{"type": "Microsoft.Resources/deployments", "name": "inner", "resourceGroup": "rg", "condition": "[parameters('on')]",
			"properties": {"template": {"resources": [
			{"type": "Microsoft.Authorization/policyAssignments", "name": "guard", "properties": {
				"description": "[reference('elsewhere').text]",
				"policyDefinitionId":
			"[subscriptionResourceId('Microsoft.Authorization/policySetDefinitions', concat('mine-', uniqueString(subscription().id)))]",
				"parameters": {"effect": {"value": "[parameters('effect')]"}}}}]}}}]}`

func TestTemplateWithCustomInitiative(t *testing.T) {
	file := func(values string) string { return `{"contentVersion": "1", "parameters": {` + values + `}}` }
	audited := file(`"effect": {"value": "Audit"}`)
	expect(t, resolve(t, fullLibrary(t), "", customInitiative, audited), "dryrun")
	expect(t, resolve(t, fullLibrary(t), "", audited, customInitiative, `{"Effect": {"value": "Deny"}}`), "deny")
	expect(t, resolve(t, fullLibrary(t), "", customInitiative), "", "blocking=true", `"effect" has no value`)
	expect(t, resolve(t, fullLibrary(t), "", customInitiative, file(`"on": {"value": false}`)), "", "nothing changes")
	expect(t, resolve(t, fullLibrary(t), "", customInitiative, file(`"on": {"reference": {"keyVault": {}}}`)), "",
		"blocking=true", "key vault")
	expect(t, resolve(t, fullLibrary(t), "", assignmentText(initiativeID, ""), customInitiative, audited), "dryrun",
		"az policy assignment delete --name guard --scope "+groupScope, "file1.json:12")
}

func TestBadInputIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		`{"effect": {"value": "Deny"}}`:                                    "file0.json:1: this holds only parameter values",
		`{"policyDefinitionId": "no-paths"}`:                               "is not the id of a definition",
		`{"type": "Microsoft.Authorization/policyAssignments", "name": 1}`: "is not the id of a definition",
	} {
		if _, err := Resolve(t.Context(), documentsOf(t, text), nil, Options{Offline: true}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func installedConstraint(name, assignment string) string {
	return fmt.Sprintf(`---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: K8sAzureV3HostFilesystem
metadata: {name: %s, annotations: {azure-policy-assignment-id: %s, azure-policy-definition-id: %s}}
`, name, assignment, definitionID)
}

func TestReplacement(t *testing.T) {
	denying, audited := assignmentText(definitionID, withEffect("Deny")), assignmentText(definitionID, "")
	expect(t, resolve(t, fullLibrary(t), "", denying, strings.Replace(audited, "resourceGroups", "resourcegroups", 1)), "dryrun")
	expect(t, resolve(t, fullLibrary(t), "", denying, strings.Replace(audited, "/rg/", "/other/", 1)), "deny dryrun")

	installed := installedConstraint("same", strings.ToLower(assignmentID)) + installedConstraint("other", assignmentID+"-2")
	if result := resolve(t, fullLibrary(t), installed, audited); len(result.Replaced) != 1 || result.Replaced[0].Name != "same" {
		t.Errorf("replaced %v", result.Replaced)
	}
}

func TestWhereTemplatesComeFrom(t *testing.T) {
	denying, definition := assignmentText(definitionID, withEffect("Deny")), definitionText("1.0.0", templateURL)
	none := Options{Offline: true}
	expect(t, resolve(t, none, "", definition, denying), "", "blocking=true", "allowed-host-paths/v3/template.yaml",
		"az policy definition show")
	expect(t, resolve(t, none, templateText("v3"), definition, denying), "deny")
	expect(t, resolve(t, none, templateText("v2"), definition, denying), "deny", "azure-version-differs", "seems to be v2")

	custom := strings.ReplaceAll(templateText("v3"), "{name: k8sazurev3hostfilesystem}", "{name: custom}")
	expect(t, resolve(t, none, custom+installedConstraint("c", assignmentID+"-2"), definition, denying), "deny", "states no version")

	old := offline(t, map[string]string{"allowed-host-paths/template.yaml": templateText("v2")})
	expect(t, resolve(t, old, "", definition, denying), "deny", "azure-version-differs")
	expect(t, resolve(t, old, templateText("v3"), definition, denying), "deny")
	expect(t, resolve(t, offline(t, map[string]string{"allowed-host-paths/v3/template.yaml": custom}), "", definition, denying), "deny")

	embedded := strings.Replace(definition, `"url"`,
		fmt.Sprintf(`"content": %q, "unused"`, base64.StdEncoding.EncodeToString([]byte(custom))), 1)
	expect(t, resolve(t, none, "", embedded, denying), "deny")
}

func TestFetchAndCache(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/paths/v3/template.yaml":
			_, _ = fmt.Fprint(w, templateText("v3"))
		case "/page/v3/template.yaml":
			_, _ = fmt.Fprint(w, "<html>Sign in</html>")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	cache := t.TempDir()
	from := func(folder string, offline bool) Result {
		return resolve(t, Options{CacheDir: cache, Offline: offline}, "",
			definitionText("1.0.0", server.URL+"/"+folder+"/v3/template.yaml?sig=hunter2"), assignmentText(definitionID,
				withEffect("Deny")))
	}
	expect(t, from("paths", true), "", "--offline")
	expect(t, from("paths", false), "deny")
	expect(t, from("paths", false), "deny")
	expect(t, from("paths", true), "deny")
	if requests.Load() != 1 {
		t.Errorf("%d requests, want 1", requests.Load())
	}
	expect(t, from("page", false), "", "blocking=true")
	expect(t, from("page", true), "", "--offline")
	missing := from("missing", false)
	expect(t, missing, "", "404")
	if strings.Contains(remarks(missing), "hunter2") {
		t.Errorf("the URL's signature is shown: %s", remarks(missing))
	}
}

func ruleText(effect, details string) string {
	return fmt.Sprintf(`{"name": "no-paths", "policyRule": {"then": {"effect": %q, "details": {%s}}}}`, effect, details)
}

func TestMutation(t *testing.T) {
	library := offline(t, map[string]string{"pull/mutation.yaml": `apiVersion: mutations.gatekeeper.sh/v1
kind: Assign
metadata: {name: always-pull}
spec: {match: {scope: Namespaced}, location: "spec.containers[name:*].imagePullPolicy"}
`})
	definition := ruleText("Mutate", `"mutationInfo": {"url": "http://127.0.0.1:1/pull/mutation.yaml"}, "namespaces": ["shop"]`)
	want := `{"excludedNamespaces":["kube-system","gatekeeper-system"],"namespaces":["shop"],"scope":"Namespaced","source":"Original"}`
	if got := fields(resolve(t, library, "", definition, assignmentText(definitionID, "")), "spec.match"); got != want {
		t.Errorf("match %s", got)
	}
	if result := resolve(t, library, "", definition,
		assignmentText(definitionID, `, "enforcementMode": "DoNotEnforce"`)); len(result.Objects) > 0 {
		t.Errorf("an assignment that is not enforced installs %v", result.Objects)
	}
}

func TestOldStyleConstraint(t *testing.T) {
	library := offline(t,
		map[string]string{"ports/template.yaml": templateText("v1"), "ports/constraint.yaml": `apiVersion: constraints.gatekeeper.sh/v1beta1
kind: K8sAzureV1HostFilesystem
metadata: {name: ports}
spec:
  parameters:
    ports: {{ .Values.ports }}
`})
	definition := ruleText("deny", `"constraintTemplate": "http://127.0.0.1:1/ports/template.yaml",
		"constraint": "http://127.0.0.1:1/ports/constraint.yaml", "values": {"ports": [80]}`)
	if got := fields(resolve(t, library, "", definition, assignmentText(definitionID, "")), "spec.parameters"); got != `{"ports":[80]}` {
		t.Errorf("parameters %s", got)
	}
}

func TestSourceAllBringsExpansion(t *testing.T) {
	result := resolve(t, fullLibrary(t), "", assignmentText(definitionID, `, "parameters": {"source": {"value": "all"}}`))
	if fields(result, "spec.match.source") != "All" || !isExpansion(result.Objects[len(result.Objects)-1]) {
		t.Errorf("objects %v", result.Objects)
	}
}
