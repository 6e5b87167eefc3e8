package kyverno

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/prose"
)

// The command skips a policy that it cannot load without a word, which would read as a pass. So each classic policy
// gains a rule that only a canary meets. A CEL policy needs none, since it gives a result for whatever it matches.
const (
	canaryKind = "WillrunCanary"
	canaryName = "willrun-canary"
)

var canaryRule = map[string]any{
	"name":     canaryName,
	"match":    map[string]any{"any": []any{map[string]any{"resources": map[string]any{"kinds": []any{canaryKind}}}}},
	"validate": map[string]any{"pattern": map[string]any{"kind": canaryKind}},
}

// canaries returns one for each namespace that has a Policy, or one in all.
func (b *batch) canaries() (texts [][]byte) {
	var namespaces []string
	for _, d := range b.policies {
		namespace := cmp.Or(gjson.GetBytes(d.text, "metadata.namespace").Str, "default")
		if d.id.classic && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
			texts = append(texts, encode(map[string]any{
				"apiVersion": "canary.willrun/v1", "kind": canaryKind, "metadata": map[string]any{
					"name": canaryName, "namespace": namespace, "uid": canaryName,
				},
			}))
		}
	}
	return texts
}

// output is what one call has printed.
type output struct {
	// results and mutated are by the UID of the object.
	results  map[string]map[documentID][]ruleResult
	mutated  map[string][]byte
	failures map[documentID]string
	// finished means that it came as far as its report.
	finished bool
	// unreadable is set if a part of it could not be parsed.
	unreadable error
}

var mutationHeading = regexp.MustCompile(`^policy \S+ applied to .*:$`)

// parseOutput picks from among the command's remarks its reports, a line of JSON each, and the objects as each
// mutating policy has left them, in YAML.
func parseOutput(stdout string) *output {
	o := &output{results: map[string]map[documentID][]ruleResult{}, mutated: map[string][]byte{}, failures: map[documentID]string{}}
	var object *strings.Builder
	for line := range strings.Lines(stdout) {
		bare := strings.TrimRight(line, "\r\n")
		switch start := strings.Index(line, `{"kind":"`); {
		case object != nil && bare == "---":
			text, err := yaml.YAMLToJSON([]byte(object.String()))
			o.mutated[gjson.GetBytes(text, "metadata.uid").Str], o.unreadable, object = text, cmp.Or(o.unreadable, err), nil
		case object != nil:
			object.WriteString(line)
		case mutationHeading.MatchString(bare):
			object = &strings.Builder{}
		case bare == "Policies Skipped:" || bare == "Invalid Policies:":
			o.finished = true
		case start >= 0 && strings.HasSuffix(gjson.Get(line[start:], "kind").Str, "Report"):
			o.addReport(line[start:])
		}
	}
	return o
}

func (o *output) addReport(text string) {
	var report struct{ Results []ruleResult }
	o.finished, o.unreadable = true, cmp.Or(o.unreadable, json.Unmarshal([]byte(text), &report))
	for _, result := range report.Results {
		id := documentID{result.Source == "kyverno", result.Policy}
		for _, resource := range result.Resources {
			if o.results[resource.UID] == nil {
				o.results[resource.UID] = map[documentID][]ruleResult{}
			}
			o.results[resource.UID][id] = append(o.results[resource.UID][id], result)
		}
	}
}

func (o *output) noteUnloaded(b *batch, stdout string) {
	for _, d := range b.policies {
		if o.unreadable != nil {
			o.failures[d.id] = "the output of the kyverno command cannot be read: " + o.unreadable.Error()
		} else if d.id.classic && len(o.results[canaryName][d.id]) == 0 {
			o.failures[d.id] = "the kyverno command does not load it, as when it is invalid or the command is older"
			name := regexp.QuoteMeta(gjson.GetBytes(d.text, "metadata.name").Str)
			if reason := regexp.MustCompile(`(?m)^\d+\. ` + name + `: (.*)`).FindStringSubmatch(stdout); reason != nil {
				o.failures[d.id] = "the kyverno command refuses it: " + prose.OneLine(reason[1])
			}
		}
	}
}

// complaint returns the error among what the command has logged.
func complaint(stderr string) string {
	const longest = 300
	for _, opening := range []string{"Error: ", "panic: "} {
		if _, rest, found := strings.Cut("\n"+stderr, "\n"+opening); found {
			stderr, _, _ = strings.Cut(rest, "\n\n")
			break
		}
	}
	if text := []rune(prose.OneLine(stderr)); len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return prose.OneLine(stderr)
}

func (o *output) about(q *question) *answer {
	a := &answer{results: o.results[q.id], failures: o.failures}
	if o.mutated[q.id] == nil {
		return a
	}
	var mutated unstructured.Unstructured
	err := utiljson.Unmarshal(o.mutated[q.id], &mutated.Object)
	if err == nil {
		mutated.SetNamespace(gjson.GetBytes(q.object, "metadata.namespace").Str)
		// As a patch, the change leaves out what the command was given in the place of a name, a UID or a secret.
		a.patch, err = jsonpatch.CreateMergePatch(q.object, encode(mutated.Object))
	}
	if err != nil {
		a.patch, a.failures = nil, map[documentID]string{}
		for _, d := range q.policies {
			a.failures[d.id] = "the object that the kyverno command returns cannot be read: " + err.Error()
		}
	} else if string(a.patch) == "{}" {
		a.patch = nil
	}
	return a
}
