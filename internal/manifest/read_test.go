package manifest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	first  = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: first\ndata:\n  greeting: héllo\n"
	second = "apiVersion: v1\nkind: Secret\nmetadata: {name: second, namespace: shop}\n"

	firstJSON  = `{"apiVersion":"v1","data":{"greeting":"héllo"},"kind":"ConfigMap","metadata":{"name":"first"}}`
	secondJSON = `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"second","namespace":"shop"}}`
)

func indented(text string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

func normalised(t *testing.T, objects []*Object) []string {
	t.Helper()
	var all []string
	for _, object := range objects {
		content, err := object.Unstructured()
		if err != nil {
			t.Fatal(err)
		}
		data, err := content.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, strings.TrimSpace(string(data)))
	}
	return all
}

func TestFilesAsPeopleSaveThemGiveTheSameObjects(t *testing.T) {
	clean := first + "---\n" + second
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(clean)
		return text
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	if _, err := zipper.Write([]byte(clean)); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order marks": "\ufeff" + first + "---\n\ufeff" + second,
		"UTF-16 LE":        utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":        utf16(unicode.BigEndian, unicode.UseBOM),
		"gzip":             zipped.String(),
		"no final newline": strings.TrimSuffix(clean, "\n"),
		"empty documents":  "---\n---\n# nothing\n--- # here\n" + first + "...\n---\nnull\n---\n" + second + "---",
		"Helm's chatter":   "Pulled: registry.example/chart:1\nDigest: sha256:00\nWARNING: old\n---\n" + clean,
		"List":             "apiVersion: v1\nitems:\n" + indented(first) + indented(second) + "kind: List\n",
		"nested List": `{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"List","items":[` + firstJSON + `]},` +
			secondJSON + `]}`,
		"typed list": first + "---\n" +
			`{"kind":"SecretList","apiVersion":"v1","items":[{"metadata":{"name":"second","namespace":"shop"}}]}`,
		"empty List":          clean + "---\napiVersion: v1\nkind: List\nitems: null\n",
		"JSON array":          "[" + firstJSON + ",\n" + secondJSON + "]",
		"concatenated JSON":   firstJSON + secondJSON,
		"JSON after a marker": "--- " + firstJSON + "\n--- " + secondJSON,
		"overridden merge key": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: first}\ndata:\n  <<: {greeting: hi}\n" +
			"  greeting: héllo\n---\n" + second,
	} {
		objects, err := Reader{}.Parse("in.yaml", []byte(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := normalised(t, objects); !slices.Equal(got, []string{firstJSON, secondJSON}) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// kubectl 1.34 refuses each of these, or drops the second object.
func TestTextThatKubectlCannotReadIsRefusedWithItsCause(t *testing.T) {
	clean := first + "---\n" + second
	unmarked, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(clean)
	wide, _ := utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewEncoder().String(clean)
	for text, want := range map[string]string{
		unmarked:                              "in.yaml:1: this is a binary file, or text in UTF-32 or in UTF-16 with no byte-order mark",
		wide:                                  "in.yaml:1: this is a binary file, or text in UTF-32",
		first + "\ufeff---\n" + second:        "in.yaml:7: the line starts with a byte-order mark",
		first + "\ufeff# b\n---\n" + second:   "in.yaml:7: the line starts with a byte-order mark",
		strings.ReplaceAll(clean, "\n", "\r"): "in.yaml:1: the lines end in a carriage return alone",
		strings.ReplaceAll("# a\n"+clean, "\n", "\r") + "\n": "in.yaml:1: the lines end in a carriage return alone",
	} {
		if _, err := (Reader{}).Parse("in.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestBytesThatAreNoUTF8MeanWhatTheyMeanToKubectl(t *testing.T) {
	if document, err := ParseDocument("in", []byte("a: h\xe9llo")); err != nil || string(document.JSON) != "{\"a\":\"h\ufffdllo\"}" {
		t.Errorf("got %s, %v", document.JSON, err)
	}
}

func TestErrorsNameTheCauseAndTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"a: b\n\tc: d\n":     "in.yaml:9: the line is indented with a tab",
		"a: 1\nb: 2\na: 3\n": `in.yaml:10: the key "a" is repeated (first on line 8)`,
		"kind: Pod\n{{- if .Values.on }}\nspec: {}\n":           "in.yaml:9: this is an unrendered {{ template }}",
		"kind: Pod\nname: {{ .Values.name }}\n":                 "in.yaml:9: this is an unrendered {{ template }}",
		"a: 1\nb: {c: : d}\n":                                   "in.yaml:9: invalid YAML",
		"a: 1\nb: c: d\n":                                       "in.yaml:9: invalid YAML: mapping values are not allowed",
		"password: *hunter2\n":                                  "in.yaml:8: invalid YAML: unknown anchor referenced",
		"{\"a\": 1,\n \"b\" 2}":                                 "in.yaml:9: invalid JSON",
		"{\"a\": [1,\n 2":                                       "in.yaml:9: invalid JSON: it ends before it is complete",
		"{a: 1}\n{b: 2}\n":                                      "text follows the end of the document",
		"Name:         web\nLabels:       <none>\n":             "`kubectl describe`",
		"kind: Pod\nmetadata: {name: a}\n":                      "in.yaml:8: the object has no apiVersion",
		"apiVersion: a/b/c\nkind: Pod\n":                        `in.yaml:8: apiVersion "a/b/c" is not GROUP/VERSION`,
		"  apiVersion: v1\n  kind: Node\nspec: {}\n":            "in.yaml:8: invalid YAML: text follows the end",
		"{\"a\": {\"b\": 1, \"c\": {\"b\": \":\"},\n\"b\": 2}}": `in.yaml:9: the key "b" is repeated (first on line 8)`,
		"metadata:\n\u00a0\u00a0name: a\n":                      "in.yaml:9: the line is indented with a no-break space",
		"a: 1\n<<<<<<< HEAD\nb: 1\n=======\n":                   "in.yaml:9: a merge conflict",
		"a: 1\nb: \x1b[32mc\n":                                  "in.yaml:9: the text has a terminal's colour codes",
		"a: 1\nb: \x1a\n":                                       `in.yaml:9: the line has the control character "\x1a"`,
		"NAME   READY\nweb    1/1\n":                            "in.yaml:8: this looks like the table that `kubectl get` prints",
		"Name:  a\nLabels: <none>\nName:  b\n":                  "in.yaml:8: this looks like the output of `kubectl describe`",
		"<!DOCTYPE html>\n<html>\n":                             "in.yaml:8: this is a web page",
		"version https://git-lfs.github.com/spec/v1\nsize 1\n":  "in.yaml:8: this is a Git LFS pointer",
		"PK\x03\x04\x00\x00":                                    "in.yaml:8: this is a binary file",
		"```yaml\na: 1\n```\n":                                  "in.yaml:8: this is Markdown's code fence",
		"a: 1\nb:\u00a02\nc: 3\n":                               "in.yaml:9: a no-break space follows the colon",
		"replicas: 3\n":                                         "in.yaml:8: not a Kubernetes object: it has no apiVersion",
		"apiVersion: v1\nkind: List\nitems:\n- name: a\n":       "in.yaml:11: not a Kubernetes object",
	} {
		_, err := Reader{}.Parse("in.yaml", []byte(first+"---\n"+text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestARepeatedKeyIsFoundAmongFewKeysAndAmongMany(t *testing.T) {
	for _, count := range []int{2, 100} {
		var keys strings.Builder
		for i := range count {
			fmt.Fprintf(&keys, `"k%d": 1,`, i)
		}
		if _, err := ParseDocument("in", []byte("{"+keys.String()+`"last": 1}`)); err != nil {
			t.Errorf("%d keys: %v", count, err)
		}
		if _, err := ParseDocument("in", []byte("{"+keys.String()+`"k0": 1}`)); err == nil ||
			!strings.Contains(err.Error(), `"k0" is repeated`) {
			t.Errorf("%d keys and a repeated one: %v", count, err)
		}
	}
}

func TestScalarsMeanWhatTheyMeanToKubectl(t *testing.T) {
	for text, want := range map[string]string{
		"a: [on, no, y, 0644, 0x10, 1_000, 80.0, 1e3, " +
			"1.5, ~, 2026-01-01, '1.0']": `{"a":[true,false,true,420,16,1000,80,1000,1.5,null,"2026-01-01","1.0"]}`,

		`{"a":[80.0,1e3,-2.0E0,1.5,1e99,true,"\"1.0"]}`: `{"a":[80,1000,-2,1.5,1e99,true,"\"1.0"]}`,
	} {
		if document, err := ParseDocument("in", []byte(text)); err != nil || string(document.JSON) != want {
			t.Errorf("%s: got %s, %v", text, document.JSON, err)
		}
	}
}

func TestGeneratedTextKeepsTheLastOfARepeatedKey(t *testing.T) {
	objects, err := Reader{Generated: true}.Parse("template.yaml", []byte(first+"  greeting: bye\n"))
	if err != nil || !bytes.Contains(objects[0].JSON, []byte(`"greeting":"bye"`)) || objects[0].Locate("data").Line != 0 {
		t.Errorf("got %v, %v", objects, err)
	}
}

func TestFieldsAreLocated(t *testing.T) {
	const pod = `apiVersion: v1
kind: Pod
metadata:
  name: web
  labels:
    app: web
    app.kubernetes.io/name: web
spec:
  containers:
    - name: one
    - name: two
      image: two
`
	for prefix, text := range map[int]string{
		8: first + "---\n# a comment\n" + pod, 3: "apiVersion: v1\nkind: List\nitems:\n" + indented(pod),
	} {
		objects, err := Reader{}.Parse("in.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for path, line := range map[string]int{
			"": 1, "metadata.labels[app.kubernetes.io/name]": 7, "metadata.labels.app.kubernetes.io/name": 7,
			"spec.containers[1].image": 12, "spec.containers[0].image": 10, "spec.containers[5]": 9, "status": 1,
		} {
			if got := objects[len(objects)-1].Locate(path).Line; got != prefix+line {
				t.Errorf("%q is on line %d, want %d", path, got, prefix+line)
			}
		}
	}
}

func TestALargeListIsStreamed(t *testing.T) {
	const count = 50
	padding := strings.Repeat("x", 2*streamedSize/count)
	var yamlItems, jsonItems []string
	for i := range count {
		yamlItems = append(yamlItems,
			fmt.Sprintf("- apiVersion: v1\n  data:\n    text: |\n      - %s\n  kind: ConfigMap\n  metadata:\n    name: c%d\n", padding, i))
		jsonItems = append(jsonItems,
			fmt.Sprintf("{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\",\n\"metadata\": {\"name\": \"c%d\"}, \"data\": {\"text\": %q}}",
				i, padding))
	}
	for name, list := range map[string]struct {
		text     string
		lastLine int
	}{
		"YAML": {"apiVersion: v1\nitems:\n" + strings.Join(yamlItems, "") + "kind: List\nmetadata: {}\n", 3 + 7*(count-1)},
		"JSON": {"{\"apiVersion\": \"v1\", \"items\": [\n" + strings.Join(jsonItems, ",\n") + "], \"kind\": \"List\"}", 2 + 2*(count-1)},
	} {
		in := strings.NewReader(list.text + "\n---\n" + second)
		var objects []*Object
		err := Reader{}.Read("in", in, func(object *Object) error {
			if len(objects) == 0 && in.Len() == 0 {
				t.Errorf("%s: the whole file was read before the first object", name)
			}
			objects = append(objects, object)
			return nil
		})
		if err != nil || len(objects) != count+1 {
			t.Fatalf("%s: %d objects, %v", name, len(objects), err)
		}
		if last := objects[count-1]; last.Name != "c49" || last.Source.Line != list.lastLine {
			t.Errorf("%s: the last item is %s on line %d, want line %d", name, last.Name, last.Source.Line, list.lastLine)
		}
		cut := list.text[:strings.LastIndex(list.text, "c49")+3]
		if _, err := (Reader{}).Parse("in", []byte(cut)); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Errorf("%s: a cut-off list gives %v", name, err)
		}
	}
}

func TestALargeListOfAnyShapeGivesItsItems(t *testing.T) {
	padded := first + "  padding: " + strings.Repeat("x", streamedSize) + "\n"
	bare := strings.TrimPrefix(padded, "apiVersion: v1\nkind: ConfigMap\n")
	for name, text := range map[string]string{
		"a sequence":      indented(padded) + indented(padded),
		"a typed list":    "kind: ConfigMapList\napiVersion: v1\nitems: # all\n" + indented(bare) + indented(bare),
		"items in JSON":   "kind: ConfigMapList\napiVersion: v1\nitems:\n" + indented(bare) + `- {"metadata": {"name": "first"}}`,
		"CRLF":            strings.ReplaceAll("apiVersion: v1\nitems:\n"+indented(padded)+indented(padded)+"kind: List\n", "\n", "\r\n"),
		"a shared anchor": "apiVersion: v1\nkind: List\nitems:\n" + indented("&one\n"+padded) + "- *one\n",
	} {
		objects, err := Reader{}.Parse("in.yaml", []byte(text))
		if err != nil || len(objects) != 2 || objects[1].String() != "ConfigMap first" {
			t.Errorf("%s: got %v, %v", name, objects, err)
		}
	}
}

func TestLargeJSONMeansWhatSmallJSONDoes(t *testing.T) {
	for _, size := range []int{1, streamedSize} {
		service := func(spec string) string {
			return fmt.Sprintf(`{"apiVersion":"v1","kind":"Service","metadata":{"name":"a","annotations":{"a":%q}},"spec":%s}`,
				strings.Repeat("x", size), spec)
		}
		for name, around := range map[string]string{
			"an object": "\n%s", "a List": "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n%s]}", "an array": "[\n%s]",
		} {
			objects, err := Reader{}.Parse("in", fmt.Appendf(nil, around, service(`{"port":80.0}`)))
			if err != nil || len(objects) != 1 || !strings.HasSuffix(string(objects[0].JSON), `{"port":80}}`) {
				t.Errorf("%s of %d bytes: 80.0 is not sent as 80: %v", name, size, err)
			}
			_, err = Reader{}.Parse("in", fmt.Appendf(nil, around, service(`{"port":80,"port":81}`)))
			if err == nil || !strings.HasPrefix(err.Error(), `in:2: the key "port" is repeated`) {
				t.Errorf("%s of %d bytes: a repeated key gives %v", name, size, err)
			}
		}
	}
}

func TestAFolderSkipsWhatIsNoObject(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"b é/A.YAML": first, "c.yml": second, "values.yaml": "replicas: 1\n", "notes.txt": "{", ".git/x.yaml": "{",
	} {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal(name, err)
		}
	}
	var seen []string
	err := Reader{}.ReadPath(folder,
		func(foreign *ForeignError) { seen = append(seen, "skipped "+filepath.Base(foreign.Source.File)) },
		func(object *Object) error { seen = append(seen, object.Name); return nil })
	if want := []string{"first", "second", "skipped values.yaml"}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("got %v, %v; want %v", seen, err, want)
	}
}
