package azure

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
)

const (
	definitionID = "/providers/Microsoft.Authorization/policyDefinitions/no-paths"
	initiativeID = "/providers/Microsoft.Authorization/policySetDefinitions/standard"
	groupScope   = "/subscriptions/s1/resourceGroups/rg"
	assignmentID = groupScope + "/providers/Microsoft.Authorization/policyAssignments/guard"
	// Tests that use this URL are offline.
	templateURL = "http://127.0.0.1:1/kubernetes/allowed-host-paths/v3/template.yaml"
)

func templateText(version string) string {
	return fmt.Sprintf(`apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: k8sazure%shostfilesystem}
spec: {crd: {spec: {names: {kind: K8sAzure%sHostFilesystem}}}}
`, version, strings.ToUpper(version))
}

func definitionText(version, url string) string {
	return fmt.Sprintf(`{"id": %q, "properties": {"mode": "Microsoft.Kubernetes.Data", "version": %q,
	"parameters": {
		"effect": {"type": "String", "defaultValue": "Audit", "allowedValues": ["Audit", "Deny", "Disabled"]},
		"warn": {"type": "Boolean", "defaultValue": false},
		"source": {"type": "String", "defaultValue": "Original"},
		"excludedNamespaces": {"type": "Array", "defaultValue": ["kube-system", "azure-arc"]},
		"allowed": {"type": "object", "defaultValue": {"paths": []}, "schema": {"required": ["paths"]}}},
	"policyRule": {"if": {"field": "type", "equals": "Microsoft.ContainerService/managedClusters"}, "then": {
		"effect": "[parameters('effect')]",
		"details": {"templateInfo": {"sourceType": "PublicURL", "url": %q}, "apiGroups": [""], "kinds": ["Pod"],
			"warn": "[parameters('warn')]", "source": "[parameters('source')]", "namespaces": [], "labelSelector": {},
			"excludedNamespaces": "[parameters('excludedNamespaces')]",
			"values": {"paths": "[parameters('allowed').paths]", "made": %[2]q}}}}}}`, definitionID, version, url)
}

const initiativeText = `{"name": "standard", "parameters": {"effect": {"type": "String", "defaultValue": "Deny"}},
	"policyDefinitions": [
		{"policyDefinitionReferenceId": "First", "policyDefinitionId": "` + definitionID + `", "definitionVersion": "1.*.*",
		 "parameters": {"effect": {"value": "[parameters('effect')]"}}},
		{"policyDefinitionReferenceId": "Second", "policyDefinitionId": "` + definitionID + `",
		 "parameters": {"effect": {"value": "[if(equals(parameters('effect'), 'Deny'), 'Audit', 'Disabled')]"}}}]}`

func assignmentText(target, more string) string {
	return fmt.Sprintf(`{"id": %q, "notScopes": null, "policyDefinitionId": %q%s}`, assignmentID, target, more)
}

func withEffect(effect string) string {
	return fmt.Sprintf(`, "parameters": {"effect": {"value": %q}}`, effect)
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func offline(t *testing.T, files map[string]string) Options {
	t.Helper()
	return Options{Offline: true, Libraries: []string{folder(t, files)}}
}

func fullLibrary(t *testing.T) Options {
	t.Helper()
	return offline(t, map[string]string{
		"old/paths.json": definitionText("1.2.0", templateURL), "new/paths.json": definitionText("2.0.0", templateURL),
		"standard.json": initiativeText, "deep/allowed-host-paths/template.yaml": templateText("v3"),
	})
}

func documentsOf(t *testing.T, texts ...string) []manifest.Document {
	t.Helper()
	var documents []manifest.Document
	reader := manifest.Reader{Foreign: func(document manifest.Document, _ *manifest.ForeignError) error {
		if !Recognises(document) {
			t.Fatalf("not recognised: %s", document.JSON)
		}
		documents = append(documents, document)
		return nil
	}}
	for i, text := range texts {
		if objects, err := reader.Parse(fmt.Sprintf("file%d.json", i), []byte(text)); err != nil || len(objects) > 0 {
			t.Fatalf("objects %v, error %v", objects, err)
		}
	}
	return documents
}

func resolve(t *testing.T, options Options, installed string, texts ...string) Result {
	t.Helper()
	objects, err := manifest.Reader{}.Parse("cluster.yaml", []byte(installed))
	if err != nil {
		t.Fatal(err)
	}
	result, err := Resolve(t.Context(), documentsOf(t, texts...), objects, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// fields lists one field of every constraint and mutator.
func fields(result Result, path string) string {
	var values []string
	for _, object := range result.Objects {
		if isConstraint(object) || isMutator(object) {
			values = append(values, gjson.GetBytes(object.JSON, path).String())
		}
	}
	return strings.Join(values, " ")
}

func actions(result Result) string { return fields(result, "spec.enforcementAction") }

// remarks gives the findings and gaps, one a line.
func remarks(result Result) string {
	var text strings.Builder
	for _, found := range result.Findings {
		fmt.Fprintf(&text, "%s %s:%d %s %s\n", found.Code, found.Location.File, found.Location.Line, found.Message, found.Advice)
	}
	for _, gap := range result.Gaps {
		fmt.Fprintf(&text, "gap blocking=%t %s: %s\n", gap.Blocking, gap.What, gap.Why)
	}
	return text.String()
}

// expect checks the constraints' actions, and that the remarks have each of the words, or are empty.
func expect(t *testing.T, result Result, wantActions string, words ...string) {
	t.Helper()
	if got := actions(result); got != wantActions {
		t.Errorf("actions %q, want %q\n%s", got, wantActions, remarks(result))
	}
	if len(words) == 0 && remarks(result) != "" {
		t.Errorf("unexpected remarks:\n%s", remarks(result))
	}
	for _, word := range words {
		if !strings.Contains(remarks(result), word) {
			t.Errorf("no %q in:\n%s", word, remarks(result))
		}
	}
}
