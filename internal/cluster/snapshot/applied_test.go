package snapshot

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/manifest"
)

const token = "ghp_Zx8Qw3Er5Ty7Ui9Op1As2Df4Gh6Jk8Lz0XcV"

func newCapture() *kindCapture {
	return &kindCapture{redactor: redact.New(), wanted: &wanted{Needs: Needs{Kinds: []string{"Widget.example.com"}}}}
}

func TestOwnersAndLastAppliedHoldNoValue(t *testing.T) {
	last, _ := json.Marshal(`{"spec":{"gone":"hunter2","byKey":{"` + token + `":1},"users":[{"login":"hunter2"}]}}`)
	stored, err := manifest.Document{JSON: []byte(`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"one",
		"annotations":{"kubectl.kubernetes.io/last-applied-configuration":` + string(last) + `},
		"managedFields":[{"manager":"` + token + `","operation":"Apply","apiVersion":"example.com/v1","fieldsType":"FieldsV1",
			"fieldsV1":{"f:spec":{"f:hunter2-gone":{},"f:byKey":{"f:` + token + `":{}},"f:words":{"v:\"hunter2\"":{}},
				"f:users":{"k:{\"login\":\"hunter2\"}":{".":{},"f:login":{}},"k:{\"login\":\"hunter2-gone\"}":{}}}}}]},
		"spec":{"byKey":{"` + token + `":1},"words":["other","hunter2"],"users":[{"login":"hunter2"}]}}`)}.Object()
	if err != nil {
		t.Fatal(err)
	}
	k := newCapture()
	content, _ := stored.Unstructured()
	k.redactor.Object(content.Object, redact.Keep{})
	if err := k.keepApplied(stored, content); err != nil {
		t.Fatal(err)
	}
	if text, _ := content.MarshalJSON(); strings.Contains(string(text), "hunter2") || strings.Contains(string(text), token) {
		t.Errorf("a value is kept: %s", text)
	}
	// Once the values are known again, so are their owners.
	original, _ := stored.Unstructured()
	content.Object["spec"] = original.Object["spec"]
	want := `{"f:spec":{"f:byKey":{},"f:users":{"k:{\"login\":\"hunter2\"}":{".":{},"f:login":{}}},"f:words":{"v:\"hunter2\"":{}}}}`
	if owners := applied.Owners(content); len(owners) != 1 || owners[0].FieldsV1.GetRawString() != want {
		t.Errorf("the owners are %v, want %s", owners, want)
	}
	if outline, _ := applied.Last(content); outline["spec"].(map[string]any)["gone"] != "" {
		t.Errorf("the outline is %v", outline)
	}
}

func TestAManifestsOutlineHoldsNoValue(t *testing.T) {
	release := &helmstore.Release{Status: "deployed"}
	for _, object := range [][3]string{
		{"v1", "Secret", `"stringData":{"user":"hunter2"},"data":{"pin":"aHVudGVyMg=="}`},
		{"apps/v1", "Deployment", `"spec":{"template":{"spec":{"containers":[{"name":"main","image":"hunter2","args":["hunter2"],
			"env":[{"name":"MODE","value":"hunter2"}],"workingDir":{"misplaced":"hunter2"}}]}}}`},
		{"example.com/v1", "Widget", `"spec":{"word":"hunter2","` + token + `":true}`},
		{"example.com/v1", "Unread", `"spec":{"hunter2":true}`},
	} {
		content := `{"apiVersion":"` + object[0] + `","kind":"` + object[1] + `",` + object[2] + `}`
		release.Objects = append(release.Objects, helmstore.Object{APIVersion: object[0], Kind: object[1], Content: content})
	}
	newCapture().outlineManifest(release)
	text, _ := json.Marshal(release)
	for _, value := range []string{"hunter2", "aHVudGVyM", token} {
		if strings.Contains(string(text), value) {
			t.Errorf("%s is kept: %s", value, text)
		}
	}
	if outline := release.Objects[1].Outline; !strings.Contains(outline, `"env":[{"name":"MODE","value":""}]`) {
		t.Errorf("the outline lacks the key of a list: %s", outline)
	}
}
