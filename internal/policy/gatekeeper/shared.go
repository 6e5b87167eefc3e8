package gatekeeper

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	"github.com/open-policy-agent/opa/v1/storage"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// What is compiled serves every engine of the process: each cluster of a fleet, and each check of a fix.
var (
	sharedTemplates onceByKey[digest, *templateCode]
	sharedPrograms  onceByKey[programKey, compilation]
)

// onceByKey makes the value of each key once, however many goroutines ask for it.
type onceByKey[K comparable, V any] struct{ values sync.Map }

func (s *onceByKey[K, V]) get(key K, build func() V) V {
	value, _ := s.values.LoadOrStore(key, sync.OnceValue(build))
	return value.(func() V)()
}

type digest [sha256.Size]byte

// portable returns a copy of an object without what its API server has added, and the digest of that copy.
func portable(object *unstructured.Unstructured) (*unstructured.Unstructured, digest) {
	object = object.DeepCopy()
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	text, _ := object.MarshalJSON() // It was read from JSON.
	return object, sha256.Sum256(text)
}

type programKey struct {
	template            *templateCode
	engine, constraints string
}

type compilation struct {
	program *program
	err     error
}

// programFor is compile, once for the process. Only a program that reads the inventory is tied to its engine's store.
func programFor(t *template, engine string, constraints []*Constraint, store storage.Store) (*program, error) {
	key := programKey{template: t.templateCode, engine: engine}
	for _, c := range constraints {
		_, sum := portable(c.object)
		key.constraints += fmt.Sprintf("%x", sum)
	}
	common := sharedPrograms.get(key, func() compilation {
		p, err := compile(t, engine, constraints, newStore())
		if err == nil && p.inventory != nil {
			p = nil
		}
		return compilation{p, err}
	})
	if common.program == nil && common.err == nil {
		return compile(t, engine, constraints, store)
	}
	return common.program, common.err
}

// reviewOnce is review, but answers a request that was seen before, in whichever cluster, from memory.
func (p *program) reviewOnce(ctx context.Context, s *subject) (map[string][]string, error) {
	key, repeatable := p.digestOf(s)
	if known, found := p.verdicts.Load(key); repeatable && found {
		return known.(map[string][]string), nil
	}
	messages, err := p.review(ctx, s)
	// The framework passes off an evaluation that was cut short as a violation.
	if repeatable && err == nil && ctx.Err() == nil {
		p.verdicts.Store(key, messages)
	}
	return messages, err
}

// digestOf covers all that the program's answer to a request depends on, if anything does.
func (p *program) digestOf(s *subject) (_ digest, repeatable bool) {
	review, _ := s.review() // Its error comes again.
	request, isRequest := review.(*target.AugmentedReview)
	if !isRequest || !p.isRepeatable || p.inventory != nil {
		return digest{}, false
	}
	seen := *request
	if namespace := seen.Namespace; namespace != nil && !p.namesNamespace {
		// Constraints match by these alone.
		seen.Namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace.Name, Labels: namespace.Labels}}
	}
	text, err := json.Marshal(seen)
	return sha256.Sum256(text), err == nil
}
