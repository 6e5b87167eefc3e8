package installers

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	store "github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// state holds a scenario's objects by kind and name, each as the values of its compared fields.
type state map[string]map[string]string

// compared are the fields that scenarios change, as gjson paths. Free text that a snapshot hides is compared live only.
var compared = struct{ always, live []string }{
	always: []string{
		`data|@keys`, `type`, `immutable`, `rules`, `roleRef.name`,
		`metadata.labels.example\.com/team`, `metadata.labels.example\.com/tier`, `metadata.labels.example\.com/owner`,
		`spec.replicas`, `spec.strategy.type`, `spec.selector.matchLabels.part`, `spec.podManagementPolicy`,
		`spec.type`, `spec.ports.#.port`, `spec.resources.requests.storage`, `spec.size`,
		`spec.template.spec.serviceAccountName`, `spec.template.spec.volumes.0|@keys`,
		`spec.template.spec.containers.#.image`, `spec.template.spec.containers.0.env.#.name`,
		`spec.template.spec.containers.0.ports.#.name`, `spec.template.spec.containers.0.readinessProbe|@keys`,
	},
	live: []string{`data`, `spec.color`, `spec.shape`, `spec.parts`, `spec.template.spec.containers.0.env.#.value`},
}

// kinds are those of the commits.
func (s *Scenario) kinds() (kinds []schema.GroupVersionKind) {
	for _, object := range slices.Concat(s.Commits[0], s.Commits[1]) {
		if kind := object.GroupVersionKind(); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// add leaves out what controllers make, what is being deleted, and Helm's records.
func (s state) add(kind string, object *unstructured.Unstructured) error {
	name := object.GetName()
	if name == "default" || name == "kube-root-ca.crt" || len(object.GetOwnerReferences()) > 0 ||
		object.GetDeletionTimestamp() != nil || object.Object["type"] == "helm.sh/release.v1" {
		return nil
	}
	if prefix := object.GetGenerateName(); prefix != "" {
		name = prefix + "*"
	}
	text, err := object.MarshalJSON()
	fields := map[string]string{}
	for _, path := range slices.Concat(compared.always, compared.live) {
		// What is absent has one key, which is null.
		if value := gjson.GetBytes(text, path).Raw; value != "[null]" && value != "[]" {
			fields[path] = value
		}
	}
	s[kind+" "+name] = fields
	return err
}

func (s *Scenario) predictedState(c *store.Cluster) (state, error) {
	objects := state{}
	for _, kind := range s.kinds() {
		for _, object := range c.List(kind.GroupKind(), "") {
			if !s.owns(object.GetNamespace(), object.GetName()) {
				continue
			}
			content, err := kube.ToUnstructured(object)
			if err == nil {
				err = objects.add(kind.Kind, content)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return objects, nil
}

// differences says how a prediction departs from the real state.
func (s state) differences(p prediction) (lines []string) {
	paths := compared.always
	if p.from == "live" {
		paths = slices.Concat(paths, compared.live)
	}
	for _, name := range slices.Sorted(maps.Keys(p.objects)) {
		if s[name] == nil {
			lines = append(lines, name+" is predicted, and does not exist")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if p.objects[name] == nil {
			lines = append(lines, name+" exists, and is not predicted")
			continue
		}
		for _, path := range paths {
			// A custom resource that the installer leaves alone keeps the snapshot's stand-in for its numbers.
			actual, predicted := s[name][path], p.objects[name][path]
			if actual != predicted && (path != "spec.size" || !redact.Is(predicted)) {
				lines = append(lines, fmt.Sprintf("%s has %s at %s, not %s", name, actual, strings.ReplaceAll(path, `\`, ""), predicted))
			}
		}
	}
	return lines
}
