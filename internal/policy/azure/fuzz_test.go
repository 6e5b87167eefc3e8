package azure

import (
	"fmt"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/testenv/mangle"
)

func TestDamagedDocumentsAreResolvedOrRefusedByName(t *testing.T) {
	options := fullLibrary(t)
	overrides := `, "overrides": [{"kind": "policyEffect", "value": "Audit", "selectors": [{"kind": "policyDefinitionReferenceId", ` +
		`"in": ["First"]}]}], "enforcementMode": "Default"`
	exemption := `{"name": "waiver", "properties": {"policyAssignmentId": "` + assignmentID +
		`", "exemptionCategory": "Waiver", "expiresOn": "2999-01-01T00:00:00Z", "policyDefinitionReferenceIds": ["Second"]}}`
	mangle.Each(t, 1000, []string{
		assignmentText(definitionID, withEffect("Deny")) + definitionText("3.0.0", templateURL),
		`{"value": [` + assignmentText(initiativeID, overrides) + "," + initiativeText + "," + exemption + "]}",
	}, func(text string) error {
		var documents []manifest.Document
		_, err := manifest.Reader{Foreign: func(document manifest.Document, _ *manifest.ForeignError) error {
			if Recognises(document) {
				documents = append(documents, document)
			}
			return nil
		}}.Parse("in.json", []byte(text))
		if err == nil {
			_, err = Resolve(t.Context(), documents, nil, options)
		}
		if err != nil && !strings.Contains(err.Error(), ".json") {
			return fmt.Errorf("the error names no file: %w", err)
		}
		return nil
	})
}
