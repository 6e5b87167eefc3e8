package cli_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// capped runs a shell's command within 2 GiB of memory and two minutes of CPU. These guard against a hang, and measure nothing.
func (w workFolder) capped(wantCode int, command string) (stdout, stderr string) {
	w.Helper()
	return w.run(wantCode, "sh", "-c", "ulimit -d 2097152; ulimit -t 120; "+command)
}

func (w workFolder) files() map[string]string {
	w.Helper()
	files := map[string]string{}
	if err := fs.WalkDir(os.DirFS(w.path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = w.read(name)
		}
		return err
	}); err != nil {
		w.Fatal(err)
	}
	return files
}

func sharedFile(t *testing.T, name string) string {
	return workFolder{t, filepath.Join("testdata", "shared")}.read(name)
}

// aliasesOfAliases is small, and stands for ten to the ninth copies of its leaf.
func aliasesOfAliases(leaf string) string {
	text := "a0: &a0 " + leaf + "\n"
	for level := 1; level < 10; level++ {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d, ", level-1), 10))
	}
	return text
}

func chartWith(template string) map[string]string {
	return map[string]string{"in/Chart.yaml": "{apiVersion: v2, name: loop, version: 1.0.0}", "in/templates/a.yaml": template}
}

func beside(files map[string]string, name, text string) map[string]string {
	files[name] = text
	return files
}

// largeArchive only says how large its file is, since it must be refused by that.
func largeArchive() string {
	var archive bytes.Buffer
	_ = tar.NewWriter(&archive).WriteHeader(&tar.Header{Name: "big/values.yaml", Size: 1 << 30})
	return zipped(archive.String())
}

// endlessServer answers every request with a body that does not end.
func endlessServer(t *testing.T) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		piece := bytes.Repeat([]byte("#\n"), 1<<19)
		for err := error(nil); err == nil; {
			_, err = w.Write(piece)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func application(name, source string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name +
		", namespace: argocd}, spec: {project: default, " +
		"destination: {server: 'https://kubernetes.default.svc', namespace: addon}, source: {repoURL: 'https://127.0.0.1:1/apps', " +
		source + "}}}"
}

func policyOf(rego string) string {
	return `
{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: endless}, spec: {crd: {spec: {names: {kind: Endless}}},
  targets: [{target: admission.k8s.gatekeeper.sh, rego: "package endless\nviolation[{\"msg\": \"no\"}] { ` + rego + ` }"}]}}
---
{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Endless, metadata: {name: all}}`
}

func TestPastALimitTheRefusalIsClearAndNothingIsTouched(t *testing.T) {
	const (
		check     = "willrun check in --snapshot nodes.yaml --offline "
		fix       = "willrun fix in --write --snapshot nodes.yaml --offline "
		following = "willrun check app.yaml --snapshot nodes.yaml --offline --source https://127.0.0.1:1/apps=."
		hurried   = "WILLRUN_RENDER_TIME=2s WILLRUN_POLICY_TIME=1s "
		settings  = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
		forever   = "{{ range 9000000000000 }}{{ end }}"
	)
	type files = map[string]string
	deployment, bomb, endless := sharedFile(t, "deployment.yaml"), aliasesOfAliases("x"), endlessServer(t)
	for name, past := range map[string]struct {
		files         files
		command, want string
	}{
		"an endless input":    {nil, "yes | willrun check - --snapshot nodes.yaml", "<stdin>: .* limit of 256 MiB"},
		"an endless snapshot": {files{"in": deployment}, "yes | willrun check in --snapshot -", "<stdin>:1: .* limit of 16 MiB"},
		"an endless line":     {files{"in": deployment}, check + "--assume /dev/zero", "/dev/zero:1: the document is larger"},
		"an endless download": {nil, "willrun check " + endless + "/a.yaml --snapshot nodes.yaml",
			"a.yaml: the download is larger than the limit of 256 MiB"},
		"an endless index": {
			files{"app.yaml": strings.Replace(application("a", "chart: a, targetRevision: 1.0.0"), "https://127.0.0.1:1", endless, 1)},
			"willrun check app.yaml --snapshot nodes.yaml", "the download is larger than the limit of 256 MiB",
		},
		"a zipped document": {files{"in": zipped(settings + "data: {a: " + strings.Repeat("x", 17<<20) + "}")}, check,
			"in:1: .* limit of 16 MiB"},
		"nesting":               {files{"in": strings.Repeat("[", 1<<20)}, check, "in:1: .* limit of 500 levels"},
		"aliases in a manifest": {files{"in/a.yaml": settings + bomb}, fix, "in/a.yaml:1: .*aliases expand past the limit"},
		"aliases in values":     {beside(chartWith(settings), "v.yaml", bomb), check + "-f v.yaml", "v.yaml:1: .*aliases expand"},
		"aliases in a profile":  {files{"in": deployment, "p.yaml": bomb}, check + "--profiles p.yaml", "p.yaml:1: .*aliases expand"},
		"aliases in a base": {files{"in/kustomization.yaml": "resources: [a.yaml]", "in/a.yaml": settings + bomb}, check,
			"in/a.yaml:1: .*aliases expand"},
		"aliases that Argo CD reads": {files{"app.yaml": application("a", "path: in"), "in/a.yaml": bomb}, following,
			"in/a.yaml:1: .*aliases expand"},
		"an archive": {files{"in": largeArchive()}, check, "in: the chart is past Helm's limit of 100 MiB"},
		"a template that counts": {chartWith("\n{{ range until 2000000000 }}{{ end }}"), check,
			"in/templates/a.yaml:2: .* limit of 1000000 numbers"},
		"a template that loops": {chartWith(forever), hurried + fix,
			"in: the render of chart loop was stopped at the time limit of 2s"},
		// The other cluster's failure is not that of the loop, so only the loop can end the command.
		"a loop in a fleet": {chartWith(forever), hurried + check + "--snapshot absent.yaml", "the render of chart loop was stopped"},
		"a template that grows": {chartWith(`{{ range 9000000000000 }}{{ $_ := set $.Values (toString .) (repeat 1000000 "x") }}{{ end }}`),
			check, "memory limit of 512 MiB"},
		"a template that recurs": {chartWith(`{{ $self := dict }}{{ $_ := set $self "a" $self }}{{ print $self }}`), check,
			"limit of recursion"},
		"Jsonnet that loops": {
			files{"app.yaml": application("a", "path: in"),
				"in/a.jsonnet": "local f(n) = if n == 0 then 1 else f(n - 1) + f(n - 1); f(99)"},
			hurried + following, "a.jsonnet: its evaluation was stopped at the time limit",
		},
		"apps of apps": {
			beside(chartWith(application("{{ .Release.Name }}x", "path: in")), "app.yaml", application("a", "path: in")),
			following, "Application argocd/ax+ is nested deeper than the limit of 16",
		},
		"apps without end": {
			beside(chartWith("{{ range until 10001 }}\n---\n"+application("a{{ . }}", "path: none")+"\n{{ end }}"), "app.yaml",
				application("a", "path: in")),
			following, "more Applications and Flux resources than the limit of 10000",
		},
		"a policy that never ends": {
			files{"in": deployment, "policy.yaml": policyOf("n := numbers.range(1, 9000); n[_] + n[_] + n[_] < 0")},
			hurried + fix + "--assume policy.yaml", "Gatekeeper constraint Endless/all: .* time limit of 1s",
		},
		"a policy that grows": {
			files{"in": deployment, "policy.yaml": policyOf(`n := numbers.range(1, 9000); s := concat(\"-\", ` +
				`[\"a hundred kilobytes in all\" | n[_]]); count([concat(s, [\"a\", \"b\"]) | n[_]; n[_]]) < 0`)},
			"WILLRUN_POLICY_TIME=10m " + check + "--assume policy.yaml", "Endless/all: .* memory limit of 512 MiB",
		},
		"a Kyverno that never ends": {
			files{"in": deployment, "kyverno": "#!/bin/sh\nexec sleep 600\n",
				"policy.yaml": "{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: p}, " +
					"spec: {rules: [{name: r, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {failureAction: Enforce, " +
					"deny: {}}}]}}"},
			"chmod +x kyverno; WILLRUN_POLICY_TIME=50ms " + check + "--assume policy.yaml --kyverno-cli \"$PWD/kyverno\"",
			"Kyverno's command was stopped at the time limit",
		},
		"replicas": {files{"in": strings.Replace(deployment, "replicas: 1", "replicas: 150001", 1)}, check,
			"in:5: .* 150001 pods, and the limit is 150000"},
		"a time that is none": {files{"in": deployment}, "WILLRUN_RENDER_TIME=90 " + check, "WILLRUN_RENDER_TIME=90 is not a time"},
		// To a program a limit on the size of files is a disk that is full, and it needs no rights.
		"a full disk": {files{"in": deployment, "nodes.yaml": sharedFile(t, "tainted.yaml")}, "ulimit -f 0; " + fix,
			"nothing was written: in: file too large"},
		"a full disk for the report": {files{"in": deployment}, check + ">/dev/full", "no space left on device"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkFolder(t)
			w.write("nodes.yaml", sharedFile(t, "two-nodes.yaml"))
			for name, text := range past.files {
				w.write(name, text)
			}
			before := w.files()
			stdout, stderr := w.capped(2, past.command)
			if !regexp.MustCompile(`\Awillrun: .*`+past.want+`.*\n\z`).MatchString(stderr) || stdout != "" {
				t.Errorf("got %.600q and %.300q, want one line with %s", stderr, stdout, past.want)
			}
			if !maps.Equal(before, w.files()) {
				t.Error("the user's files have changed")
			}
		})
	}
}
