package snapshot

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// policy is one of the cluster's, with the patterns of the kinds that it judges.
type policy struct {
	kinds  []string
	reader redact.Reader
}

// podMakers hold the templates of the pods that a policy on pods will judge.
var podMakers = []string{"Deployment.apps", "ReplicaSet.apps", "DaemonSet.apps", "StatefulSet.apps", "*Job.batch", "ReplicationController"}

// addPolicy keeps what a policy's code and parameters name.
func (w *wanted) addPolicy(kinds []string, text string) {
	if slices.Contains(kinds, "Pod") {
		kinds = slices.Concat(kinds, podMakers)
	}
	w.policies = append(w.policies, policy{kinds, redact.Reads(text)})
	if keys := redact.AnnotationsNamed(text); keys != nil {
		fields := redact.Entries("ObjectMeta.annotations", keys)
		w.Reads = append(w.Reads, redact.Read{By: "a policy", Kinds: slices.Concat(kinds, []string{"Namespace"}), Fields: fields})
	}
}

func (w *wanted) judging(kind schema.GroupKind) (readers []redact.Reader) {
	name := kind.String()
	for _, policy := range w.policies {
		if matchesAny(policy.kinds, name) {
			readers = append(readers, policy.reader)
		}
	}
	return readers
}

var freeTextLocation = regexp.MustCompile(
	`\.(env|args|command|httpHeaders|stringData|mountOptions)\b|^(data|stringData|parameters|mountOptions)\b`)

// assignsFreeText reports whether one of Gatekeeper's mutators sets what no stage reads. What it removes must be known all the same.
func assignsFreeText(mutator *unstructured.Unstructured) bool {
	location, _, _ := unstructured.NestedString(mutator.Object, "spec", "location")
	operation, _, _ := unstructured.NestedString(mutator.Object, "spec", "parameters", "operation")
	return freeTextLocation.MatchString(location) && operation != "prune"
}
