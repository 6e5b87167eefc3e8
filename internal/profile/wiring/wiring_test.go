package wiring_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/profile/wiring"
)

// TestWiring reads testdata/*.txtar. The comment has the cluster, and each file is a case. A line is an object, in the short
// form of expand: one of the input, or with + one more of the cluster. A line - NAME takes the cluster's objects of that name
// away. Each line > REGEXP stands for one finding or need, and there may be no other.
//
// Each case also runs on what a snapshot keeps of the cluster.
func TestWiring(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	_, reads, _ := profile.BuiltIn().Kept()
	table := redact.Compile(reads...)
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range archive.Files {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar")+"/"+c.Name, func(t *testing.T) {
				s := parse(t, string(archive.Comment), string(c.Data))
				got := s.check(t, nil)
				if len(got) != len(s.want) {
					t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(s.want, "\n"))
				}
				for i, pattern := range s.want {
					if !regexp.MustCompile(pattern).MatchString(got[i]) {
						t.Errorf("got  %s\nwant %s", got[i], pattern)
					}
				}
				if kept := s.check(t, &redact.Keep{Table: table}); fmt.Sprint(kept) != fmt.Sprint(got) {
					t.Errorf("on a snapshot it gives\n%s", strings.Join(kept, "\n"))
				}
			})
		}
	}
}

func TestAnOlderSnapshotGivesAGap(t *testing.T) {
	cases := map[string]string{"monitors": "label", "stores": "store-leaves-the-namespace-out", "controllers": "other-namespace"}
	for file, name := range cases {
		text, err := os.ReadFile("testdata/" + file + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		archive := txtar.Parse(text)
		var got []string
		for _, c := range archive.Files {
			if c.Name == name {
				got = parse(t, string(archive.Comment), string(c.Data)).check(t, &redact.Keep{})
			}
		}
		if got = slices.Compact(got); len(got) != 1 || !strings.HasPrefix(got[0], "gap ") {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

type scenario struct{ installed, input, want []string }

func parse(t *testing.T, common, own string) (s scenario) {
	t.Helper()
	removed := map[string]bool{}
	for line := range strings.Lines(own) {
		switch mark, rest, _ := strings.Cut(strings.TrimSpace(line), " "); mark {
		case "", "#":
		case ">":
			s.want = append(s.want, rest)
		case "+":
			s.installed = append(s.installed, rest)
		case "-":
			removed[rest] = true
		default:
			s.input = append(s.input, mark+" "+rest)
		}
	}
	for line := range strings.Lines(common) {
		if words := strings.Fields(line); len(words) > 1 && words[0] != "#" && !removed[words[1]] {
			s.installed = append([]string{strings.TrimSpace(line)}, s.installed...)
		}
	}
	return s
}

// expand takes KIND.GROUP NAMESPACE/NAME {FIELDS}. Labels and annotations are fields too. So are a Deployment's image, args, env,
// ports, account and pod, and the rules of a Grant, which is a role that is bound to one account.
func expand(t *testing.T, line string) []map[string]any {
	t.Helper()
	words := append(strings.SplitN(line, " ", 3), "{}")
	kind, group, _ := strings.Cut(words[0], ".")
	namespace, name, isNamespaced := strings.Cut(words[1], "/")
	if !isNamespaced {
		namespace, name = "", namespace
	}
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(words[2]), &fields); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	take := func(key string) string {
		text, _ := json.Marshal(fields[key])
		delete(fields, key)
		return string(text)
	}
	meta := fmt.Sprintf("metadata: {name: %q, namespace: %q, labels: %s, annotations: %s}",
		name, namespace, take("labels"), take("annotations"))
	texts := []string{fmt.Sprintf("{apiVersion: %s, kind: %s, %s}", strings.TrimPrefix(group+"/v1", "/"), kind, meta)}
	switch kind {
	case "Deployment":
		texts[0] = fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, %s, spec: {replicas: %s, template: {
			metadata: {labels: {app: %s}, annotations: %s}, spec: {serviceAccountName: %[3]s, volumes: %[5]s,
			containers: [{name: main, image: %s, args: %s, env: %s, ports: %s}]}}}}`,
			meta, take("replicas"), name, take("pod"), take("volumes"), take("image"), take("args"), take("env"), take("ports"))
	case "CRD":
		kind, group, _ = strings.Cut(name, ".")
		texts[0] = fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %ss.%s},
			spec: {group: %[2]s, names: {kind: %s, plural: %[1]ss}, scope: %[4]s, versions: [{name: v1, served: true}]}}`,
			strings.ToLower(kind), group, kind, map[bool]string{true: "Cluster", false: "Namespaced"}[take("cluster") == "true"])
	case "Grant":
		role := map[bool]string{true: "Role", false: "ClusterRole"}[isNamespaced]
		texts = []string{
			fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, %s, rules: %s}", role, meta, take("rules")),
			fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %sBinding, %s, "+
				"roleRef: {kind: %[1]s, name: %[3]s}, subjects: [%s]}",
				role, meta, name, take("to")),
		}
	}
	var objects []map[string]any
	for _, text := range texts {
		object := map[string]any{}
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", " ")), &object); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for key, value := range fields {
			object[key] = value
		}
		objects = append(objects, object)
	}
	return objects
}

// check redacts the installed objects unless keep is nil.
func (s scenario) check(t *testing.T, keep *redact.Keep) (got []string) {
	t.Helper()
	c := cluster.New("test")
	c.HandWritten = true
	var input wiring.Input
	for i, line := range append(append([]string{}, s.installed...), s.input...) {
		for _, content := range expand(t, line) {
			if keep != nil && i < len(s.installed) {
				redact.New().Object(content, *keep)
			}
			written, err := manifest.FromContent(content, manifest.Source{File: line})
			if err == nil {
				err = c.Add(written)
			}
			if err != nil {
				t.Fatal(err)
			}
			if i >= len(s.installed) {
				id := cluster.ID{GroupKind: written.GVK.GroupKind(), Namespace: written.Namespace, Name: written.Name}
				input.Objects = append(input.Objects, wiring.Origin{Written: written, ID: id})
			}
		}
	}
	graph := wiring.New(t.Context(), c, profile.BuiltIn(), input)
	for _, origin := range input.Objects {
		result := graph.Check(c.Get(origin.ID.GroupKind, origin.ID.Namespace, origin.ID.Name))
		for _, found := range result.Findings {
			line := fmt.Sprintf("%s %s: %s", found.Severity, found.Code, found.Message)
			if found.Edit != nil {
				line += fmt.Sprint(" => ", found.Edit.Fields)
			}
			got = append(got, line)
		}
		for _, need := range result.Needs {
			line := fmt.Sprintf("need %s: %s%s", need.Finding.Severity, need.Finding.Message, graph.NearMiss(need.ID))
			for _, maker := range graph.Makers(need.ID, false, need.Keys) {
				line += fmt.Sprintf(" <= %s: %q %v", maker.Name, maker.Fault, maker.Certain)
			}
			got = append(got, line)
		}
		for _, gap := range result.Gaps {
			got = append(got, fmt.Sprintf("gap %s: %s", gap.Code, gap.What))
		}
	}
	return got
}
