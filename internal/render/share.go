package render

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/flux"
	"github.com/willrun/willrun/internal/render/install"
)

// keptPlans bounds the memory of a fleet whose clusters all differ.
const keptPlans = 12

// Shared lets the clusters of a fleet use one render. A plan is used again for a cluster that has the same
// capabilities, and that gives the same answer to each question which the render asked: a chart's lookup,
// whether the release exists, what Flux reads. The zero value is ready, and is safe for concurrent use.
type Shared struct {
	mutex sync.Mutex
	// first holds a lock for each key, so that clusters wait for the first render and do not repeat it.
	first map[digest]*sync.Once
	kept  []*sharedPlan
	// renders counts those that were made.
	renders int
}

type digest [sha256.Size]byte

func digestOf(parts ...any) digest {
	hash := sha256.New()
	// They are options and decoded objects, which always encode.
	_ = json.NewEncoder(hash).Encode(parts)
	return digest(hash.Sum(nil))
}

type sharedPlan struct {
	key       digest
	questions []question
	plan      *Plan
	err       error
}

func (s *Shared) plan(inputs []string, o Options, target install.Target, render func(install.Target) (*Plan, error)) (*Plan, error) {
	asked := []any{inputs, o.Namespace, o.Helm, o.Helmfile, o.Applying, o.Own, o.Offline, o.Sources, o.OfferedSources, o.Destination}
	asked = append(asked, o.Alone, o.Entries)
	key := digestOf(asked, target.KubeVersion, target.APIVersions, target.HandWritten)
	var found *sharedPlan
	s.onceFor(key).Do(func() { found = s.render(key, target, render) })
	if found == nil {
		found = s.find(key, target)
	}
	if found == nil {
		found = s.render(key, target, render)
	}
	if found.err != nil {
		return nil, found.err
	}
	return found.plan.fork(), nil
}

func (s *Shared) onceFor(key digest) *sync.Once {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.first == nil {
		s.first = map[digest]*sync.Once{}
	}
	if s.first[key] == nil {
		s.first[key] = &sync.Once{}
	}
	return s.first[key]
}

// find asks the cluster in the render's order and stops at the first other answer, so the cluster is asked
// nothing that its own render would not ask, and gets the same gaps from it.
func (s *Shared) find(key digest, target install.Target) *sharedPlan {
	s.mutex.Lock()
	kept := slices.Clone(s.kept)
	s.mutex.Unlock()
	for _, candidate := range kept {
		if candidate.key == key && !slices.ContainsFunc(candidate.questions, func(q question) bool { return q.ask(target) != q.answer }) {
			return candidate
		}
	}
	return nil
}

func (s *Shared) render(key digest, target install.Target, render func(install.Target) (*Plan, error)) *sharedPlan {
	asked := &recorder{target: target}
	fresh := &sharedPlan{key: key}
	fresh.plan, fresh.err = render(asked.recording())
	// The plan holds on to the recording target, which must not keep the cluster in memory.
	fresh.questions, asked.target = asked.questions, install.Target{}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.renders++
	s.kept = append(s.kept, fresh)
	if len(s.kept) > keptPlans {
		s.kept = slices.Delete(s.kept, 0, 1)
	}
	return fresh
}

// question is one that a render asked of its cluster.
type question struct {
	ask    func(install.Target) digest
	answer digest
}

// recorder records the questions of one render.
type recorder struct {
	target    install.Target
	questions []question
}

func record[T any](i *recorder, ask func(install.Target) (T, error)) (T, error) {
	value, err := ask(i.target)
	i.questions = append(i.questions, question{answer: digestOf(value, fmt.Sprint(err)), ask: func(other install.Target) digest {
		value, err := ask(other)
		return digestOf(value, fmt.Sprint(err))
	}})
	return value, err
}

func recordPlain[T any](i *recorder, ask func(install.Target) T) T {
	value, _ := record(i, func(t install.Target) (T, error) { return ask(t), nil })
	return value
}

// recording names every field, so that a question which is added to Target cannot go unrecorded: it is not asked.
func (i *recorder) recording() install.Target {
	t := install.Target{KubeVersion: i.target.KubeVersion, APIVersions: i.target.APIVersions, HandWritten: i.target.HandWritten}
	if i.target.Scope != nil {
		t.Scope = func(apiVersion, kind string) apiextensionsv1.ResourceScope {
			return recordPlain(i, func(t install.Target) apiextensionsv1.ResourceScope { return t.Scope(apiVersion, kind) })
		}
	}
	if i.target.Lookup != nil {
		t.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return record(i, func(t install.Target) (map[string]any, error) { return t.Lookup(apiVersion, kind, namespace, name) })
		}
	}
	if i.target.Unserved != nil {
		t.Unserved = func(apiVersion, kind, namespace, name string) *finding.Gap {
			return recordPlain(i, func(t install.Target) *finding.Gap { return t.Unserved(apiVersion, kind, namespace, name) })
		}
	}
	if i.target.Read != nil {
		t.Read = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return record(i, func(t install.Target) (map[string]any, error) {
				found, err := t.Read(apiVersion, kind, namespace, name)
				return withoutBookkeeping(found), err
			})
		}
	}
	if i.target.Listed != nil {
		t.Listed = func(apiVersion, kind, namespace string) bool {
			return recordPlain(i, func(t install.Target) bool { return t.Listed(apiVersion, kind, namespace) })
		}
	}
	if i.target.Installed != nil {
		t.Installed = func(release install.Release) bool {
			return recordPlain(i, func(t install.Target) bool { return t.Installed(release) })
		}
	}
	if i.target.ChartOfRelease != nil {
		t.ChartOfRelease = func(release install.Release, other *chartv2.Chart) install.ChartComparison {
			return recordPlain(i, func(t install.Target) install.ChartComparison { return t.ChartOfRelease(release, other) })
		}
	}
	if i.target.NextRevision != nil {
		t.NextRevision = func(release install.Release) int {
			return recordPlain(i, func(t install.Target) int { return t.NextRevision(release) })
		}
	}
	if i.target.LastMethod != nil {
		t.LastMethod = func(release install.Release) install.Method {
			return recordPlain(i, func(t install.Target) install.Method { return t.LastMethod(release) })
		}
	}
	if i.target.StoredValues != nil {
		t.StoredValues = func(release install.Release) map[string]any {
			return recordPlain(i, func(t install.Target) map[string]any { return t.StoredValues(release) })
		}
	}
	if i.target.Place != nil {
		t.Place = func() install.Place { return recordPlain(i, func(t install.Target) install.Place { return t.Place() }) }
	}
	return t
}

// withoutBookkeeping leaves out what differs between any two clusters, and what Argo CD and Flux do not read.
func withoutBookkeeping(object map[string]any) map[string]any {
	metadata, has := object["metadata"].(map[string]any)
	if !has {
		return object
	}
	object, metadata = maps.Clone(object), maps.Clone(metadata)
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "ownerReferences"} {
		delete(metadata, field)
	}
	if status := flux.StatusRead(object); status != nil {
		object["status"] = status
		delete(metadata, "managedFields")
	}
	object["metadata"] = metadata
	return object
}
