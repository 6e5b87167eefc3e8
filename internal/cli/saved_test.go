package cli_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

// savedForm is a way in which people save files.
type savedForm struct {
	// text changes any file's text, and objects that of a file of Kubernetes objects. Either may be nil.
	text, objects func(string) string
	rename        func(string) string
	// keepsYAML means that an edit and the form commute, so that what fix writes can be compared byte by byte.
	keepsYAML bool
}

func encodedAs(characters encoding.Encoding, lineEnd string) func(string) string {
	return func(text string) string {
		text, _ = characters.NewEncoder().String(strings.ReplaceAll(text, "\n", lineEnd))
		return text
	}
}

func zipped(text string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(text))
	_ = packer.Close()
	return packed.String()
}

func between(before, separator, after string) func(string) string {
	return func(text string) string { return before + strings.ReplaceAll(text, "\n---\n", "\n"+separator) + after }
}

// asJSON puts each document's JSON through wrap.
func asJSON(before, separator, after string, wrap func(string) string) func(string) string {
	return func(text string) string {
		var values []string
		for document := range strings.SplitSeq(text, "\n---\n") {
			data, _ := yaml.YAMLToJSON([]byte(document))
			values = append(values, wrap(string(data)))
		}
		return before + strings.Join(values, separator) + after
	}
}

func indentedJSON(value string) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(value), "", "\t")
	return indented.String()
}

func typedList(object string) string {
	var item map[string]any
	_ = json.Unmarshal([]byte(object), &item)
	list := map[string]any{"apiVersion": item["apiVersion"], "kind": item["kind"].(string) + "List", "items": []any{item}}
	delete(item, "apiVersion")
	delete(item, "kind")
	text, _ := yaml.Marshal(list)
	return string(text)
}

const listStart = `{"apiVersion": "v1", "kind": "List", "items": [`

var savedForms = map[string]savedForm{
	"CRLF":                {text: encodedAs(unicode.UTF8, "\r\n"), keepsYAML: true},
	"byte-order marks":    {text: between("\ufeff", "---\n\ufeff", ""), keepsYAML: true},
	"PowerShell's UTF-16": {text: encodedAs(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "\r\n"), keepsYAML: true},
	"gzip":                {text: zipped, rename: func(name string) string { return name + ".gz" }, keepsYAML: true},
	"no final newline":    {text: strings.TrimSpace, keepsYAML: true},
	"empty documents":     {text: between("---\n# nothing\n---\n", "---\n\n--- # here\n", "---\n# the end\n"), keepsYAML: true},
	"document ends":       {text: between("", "...\n", "...\n"), keepsYAML: true},
	"Helm's chatter": {text: between("WARNING: the file is group-readable: config\n"+
		"Pulled: registry.example/web:1\nDigest: sha256:00\n", "---\n", ""), keepsYAML: true},
	"upper-case extension": {rename: func(name string) string {
		return strings.TrimSuffix(name, filepath.Ext(name)) + strings.ToUpper(filepath.Ext(name))
	}, keepsYAML: true},
	"no extension":      {rename: func(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }, keepsYAML: true},
	"concatenated JSON": {text: asJSON("", "", "", indentedJSON)},
	"JSON array":        {objects: asJSON("[", ",\n", "]", indentedJSON)},
	"nested Lists":      {objects: asJSON(listStart+listStart, ",\n", "]}]}", indentedJSON)},
	"typed lists":       {objects: asJSON("", "---\n", "", typedList)},
	"anchors and merge keys": {keepsYAML: true, text: strings.NewReplacer(
		"matchLabels: {app: agent}", "matchLabels: &labels {app: agent}", "labels: {app: agent}", "labels: {<<: *labels}",
		"runs: on", "<<: {runs: on, replicas: 3}", "summary:", "<<: {summary: Overridden.}\nsummary:",
		`pods: "110"}`, `<<: {pods: "110"}}`, `"name": "guard"`, `<<: {"name": "guard"}`).Replace},
}

func (f savedForm) save(name, text string) (string, string) {
	if strings.HasPrefix(name, "chart/") {
		return name, text // A chart's own files are for Helm to read.
	}
	if f.objects != nil && slices.Contains([]string{"input/app.yaml", "cluster/nodes.yaml", "assume/namespace.yaml"}, name) {
		text = f.objects(text)
	}
	if f.text != nil {
		text = f.text(text)
	}
	if f.rename != nil {
		name = f.rename(name)
	}
	return name, text
}

// workFolder holds a test's files, and runs the real command among them.
type workFolder struct {
	*testing.T
	path string
}

func newWorkFolder(t *testing.T) workFolder {
	return workFolder{t, filepath.Join(t.TempDir(), "mes données")}
}

func (w workFolder) write(name, text string) {
	w.Helper()
	path := filepath.Join(w.path, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		w.Fatal(err)
	}
}

func (w workFolder) read(name string) string {
	w.Helper()
	text, err := os.ReadFile(filepath.Join(w.path, name))
	if err != nil {
		w.Fatal(err)
	}
	return string(text)
}

func (w workFolder) run(wantCode int, command ...string) (stdout, stderr string) {
	w.Helper()
	var out, errs strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.path, &out, &errs
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.TempDir(), "KUBECONFIG=" + os.DevNull}
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantCode {
		w.Fatalf("%s: %v, want exit code %d\n%.2000s\n%.2000s", command, err, wantCode, &errs, &out)
	}
	return out.String(), errs.String()
}

// checkAndFix returns what check says of the files in a form, and the manifest as fix leaves it.
func checkAndFix(t *testing.T, form savedForm) (report, fixed string) {
	archive, err := txtar.ParseFile("testdata/saved/files.txtar")
	if err != nil {
		t.Fatal(err)
	}
	w, names := newWorkFolder(t), map[string]string{}
	values, _ := form.save("values.yaml", "a: b\n")
	for _, file := range archive.Files {
		name, text := form.save(file.Name, strings.Replace(string(file.Data), "VALUES", values, 1))
		names[file.Name] = name
		w.write(name, text)
	}
	target := []string{"--snapshot", filepath.Join(w.path, "cluster"), "--assume", "assume", "--offline", "-o", "json"}
	report, _ = w.run(1, append([]string{"willrun", "check", "--config", names["willrun.yaml"], "--profiles", "profiles",
		"--policy-library", "library"}, target...)...)
	w.run(0, append([]string{"willrun", "fix", filepath.Join(w.path, "input"), "--write"},
		slices.Replace(target, 3, 4, names["assume/namespace.yaml"])...)...)
	// Helm itself misreads values in some of the forms, which is an error beside what was meant.
	const said = `clusters.0.{"workloads":workloads.#.[name,verdict,placed,wanted],` +
		`"findings":findings.#(code!="values-misread")#.[code,message],gaps}|@ugly`
	return gjson.Get(report, said).Raw, w.read(names["input/app.yaml"])
}

func TestFilesAsPeopleSaveThemGiveTheCleanResultAndKeepTheirForm(t *testing.T) {
	clean, cleanFixed := checkAndFix(t, savedForm{})
	for _, want := range []string{`["agent","blocked",0,2]`, `["web","runs",3,3]`, `"backup-agent"`, "/var/café",
		"the value größe changes nothing"} {
		if !strings.Contains(clean, want) {
			t.Fatalf("the clean files do not give %s: %s", want, clean)
		}
	}
	for name, form := range savedForms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, fixed := checkAndFix(t, form)
			if report != clean {
				t.Errorf("got  %s\nwant %s", report, clean)
			}
			_, want := form.save("input/app.yaml", cleanFixed)
			if form.keepsYAML && fixed != want || !form.keepsYAML && !strings.Contains(fixed, "tolerations") {
				t.Errorf("fix wrote %q\nwant %q", fixed, want)
			}
		})
	}
}
