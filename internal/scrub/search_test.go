package scrub

import "testing"

func secretWith(data map[string]string) *Scrubber {
	s := New()
	s.LearnValue(map[string]any{"kind": "Secret", "stringData": data})
	return s
}

func TestTheValuesInASecretsFileAreHiddenWhateverTheirKeys(t *testing.T) {
	s := secretWith(map[string]string{
		"a.json": `{"k":"quince03x","level":"critical"}`, "b.ini": "[db]\nphrase = medlar02x\n", "c.yaml": "seed: damson77y\nretries: 3\n",
	})
	expect(t, s, "quince03x, medlar02x and damson77y are critical", "[redacted], [redacted] and [redacted] are critical")
}

func TestAnOrdinaryWordInASecretSpoilsNoLongerWord(t *testing.T) {
	const plain = `Pod Security "restricted:latest": unrestricted capabilities, securityContext.runAsNonRoot`
	expect(t, secretWith(map[string]string{"MAIL_USER": "security", "MODE": "restricted"}), plain, plain)
}

func TestAPatchsValueIsKnownByItsPath(t *testing.T) {
	s := New()
	s.Learn([]byte(`[{"op": "add", "path": "/spec/values/password", "value": "quince03x"}]`))
	expect(t, s, "got quince03x", "got "+Mark)
}
