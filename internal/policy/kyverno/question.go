package kyverno

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// question is all that the command's answer about one object depends on.
type question struct {
	setting
	policies, exceptions []*document
	// order is every mutating policy in force, in the order in which they apply.
	order     []*document
	namespace *corev1.Namespace
	object    []byte
	// slot is the object's kind, namespace and name. The command takes one object of each.
	slot string
	// id is given to the object as its UID, by which the command's output names it.
	id string
}

// setting is what the questions of one call have in common.
type setting struct {
	phase                     phase
	operation                 admissionv1.Operation
	user                      string
	exceptionsDigest, inForce [sha256.Size]byte
}

func digestOf(documents []*document) [sha256.Size]byte {
	var all []byte
	for _, d := range documents {
		all = append(all, d.digest[:]...)
	}
	return sha256.Sum256(all)
}

// setObject comes last. The command needs a name, which a controller's pod has not been given when it is mutated.
func (q *question) setObject(text []byte, name string, withSecretValues bool) {
	var object unstructured.Unstructured
	_ = utiljson.Unmarshal(text, &object.Object) // It has been decoded before.
	object.SetName(name)
	object.SetManagedFields(nil)
	if object.GetAPIVersion() == "v1" && object.GetKind() == "Secret" {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		if !withSecretValues {
			blanked := map[string]any{"kind": "Secret", "data": object.Object["data"], "stringData": object.Object["stringData"]}
			(&redact.Redactor{}).Object(blanked, redact.Keep{}) // It changes the two maps in place.
		}
	}
	policies, exceptions := digestOf(q.policies), digestOf(q.exceptions)
	sum := sha256.Sum256(fmt.Appendf(nil, "%v %x %x %s %s", q.setting, policies, exceptions, encode(q.namespace), encode(object.Object)))
	q.id = hex.EncodeToString(sum[:16])
	object.SetUID(types.UID(q.id))
	// The command puts an object of a kind that it does not know into namespace default.
	namespace := object.GetNamespace()
	if namespace == "" {
		namespace = "default"
	}
	q.object, q.slot = encode(object.Object), fmt.Sprint(object.GroupVersionKind().GroupKind(), " ", namespace, " ", name)
}

// answer is what the command has said about one object.
type answer struct {
	results map[documentID][]ruleResult
	// failures say why it has not evaluated a policy.
	failures map[documentID]string
	// patch is the mutation as a JSON merge patch, or nil.
	patch []byte
}

// ruleResult is a result of a policy report.
type ruleResult struct {
	Source, Policy, Rule, Result, Message string
	Resources                             []struct{ UID string }
	// Controls are the checks of Pod Security that fail, with commas between them.
	Properties struct{ Controls string }
}

// The values of Result.
const (
	passed  = "pass"
	failed  = "fail"
	skipped = "skip"
	errored = "error"
)

// batch is the questions of one call.
type batch struct {
	setting
	questions            []*question
	policies, exceptions []*document
	namespaces           map[string]*corev1.Namespace
	slots                map[string]bool
}

// batches puts questions into as few calls as their conflicts allow.
func batches(questions []*question) (all []*batch) {
	seen := map[string]bool{}
	for _, q := range questions {
		if seen[q.id] {
			continue
		}
		seen[q.id] = true
		index := slices.IndexFunc(all, func(b *batch) bool { return b.takes(q) })
		if index < 0 {
			index = len(all)
			all = append(all, &batch{setting: q.setting, namespaces: map[string]*corev1.Namespace{}, slots: map[string]bool{}})
		}
		all[index].add(q)
	}
	return all
}

func (b *batch) takes(q *question) bool {
	if b.setting != q.setting || b.slots[q.slot] {
		return false
	}
	hasNamespace := q.namespace != nil && b.namespaces[q.namespace.Name] != nil
	if hasNamespace && string(encode(b.namespaces[q.namespace.Name])) != string(encode(q.namespace)) {
		return false
	}
	return !slices.ContainsFunc(q.policies, func(wanted *document) bool {
		return slices.ContainsFunc(b.policies, func(given *document) bool { return given.id == wanted.id && given.digest != wanted.digest })
	})
}

func (b *batch) add(q *question) {
	b.questions, b.slots[q.slot] = append(b.questions, q), true
	if q.namespace != nil {
		b.namespaces[q.namespace.Name] = q.namespace
	}
	b.policies, b.exceptions = union(b.policies, q.policies), union(b.exceptions, q.exceptions)
	if len(q.order) > 0 {
		slices.SortStableFunc(b.policies, func(x, y *document) int { return indexOf(q.order, x) - indexOf(q.order, y) })
	}
}

func indexOf(documents []*document, wanted *document) int {
	return slices.IndexFunc(documents, func(d *document) bool { return d.id == wanted.id })
}

func union(documents, more []*document) []*document {
	for _, d := range more {
		if indexOf(documents, d) < 0 {
			documents = append(documents, d)
		}
	}
	return documents
}
