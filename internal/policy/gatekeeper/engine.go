// Package gatekeeper gives the verdicts of Gatekeeper's webhooks and of its audit, with Gatekeeper's own code.
package gatekeeper

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/policy"
	"github.com/willrun/willrun/internal/scrub"
)

// Gatekeeper's API groups.
const (
	TemplateGroup   = "templates.gatekeeper.sh"
	ConstraintGroup = "constraints.gatekeeper.sh"
	mutationGroup   = "mutations.gatekeeper.sh"
	expansionGroup  = "expansion.gatekeeper.sh"
	configGroup     = "config.gatekeeper.sh"
	syncSetGroup    = "syncset.gatekeeper.sh"
	providerGroup   = "externaldata.gatekeeper.sh"
)

// Groups are the API groups whose objects an Engine takes.
var Groups = []string{TemplateGroup, ConstraintGroup, mutationGroup, expansionGroup, configGroup, syncSetGroup, providerGroup}

// Owns reports whether a kind is one of those that configure Gatekeeper.
func Owns(kind schema.GroupKind) bool { return slices.Contains(Groups, kind.Group) }

const (
	mutatingWebhook   = "mutation.gatekeeper.sh"
	validatingWebhook = "validation.gatekeeper.sh"
)

// Cluster is what the engine reads on demand. It changes nothing that it is given.
type Cluster struct {
	// Namespace returns a namespace, or nil if there is none.
	Namespace func(name string) *corev1.Namespace
	// List returns a kind's objects in all namespaces. If they are not known, known is false.
	List func(kind schema.GroupKind) (objects []*unstructured.Unstructured, known bool)
	// Installed is set if the API server itself says that Gatekeeper is there. A webhook that is missing is then
	// switched off, and not merely left out of a snapshot.
	Installed bool
	// Scrubber is shown what templates read of the inventory. It may be nil.
	Scrubber *scrub.Scrubber
}

// Engine holds Gatekeeper's objects and answers for its webhooks. It is safe for concurrent use.
type Engine struct {
	// OnLimit, unless it is nil, is told of an evaluation that was stopped at a limit. That is otherwise only a gap.
	OnLimit func(error)

	cluster   Cluster
	timeLimit time.Duration

	mutex       sync.Mutex
	templates   map[string]*template
	constraints map[identity]*Constraint
	others      map[identity]*unstructured.Unstructured
	// rules and settings are derived from the objects when they are first needed.
	rules    map[string]*rule
	settings *settings
	// store holds parameters and the inventory for the Rego programs that read the inventory.
	store storage.Store
	// server is set by knownServer.
	server     server
	serverOnce sync.Once
}

var _ policy.Engine = (*Engine)(nil)

type identity struct{ group, kind, namespace, name string }

func compareIdentities(a, b identity) int {
	return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.kind, b.kind), cmp.Compare(a.namespace, b.namespace),
		cmp.Compare(a.name, b.name))
}

func identify(object *unstructured.Unstructured) identity {
	id := identity{group: object.GroupVersionKind().Group, kind: object.GetKind(), name: object.GetName()}
	// The other kinds are cluster-scoped, so the API server drops a namespace that they carry.
	if id.group == configGroup {
		id.namespace = cmp.Or(object.GetNamespace(), defaultNamespace)
	}
	return id
}

// New returns an engine with no policy.
func New(cluster Cluster) *Engine {
	isolate()
	return &Engine{
		cluster:     cluster,
		timeLimit:   limit.PolicyTime.Duration(),
		templates:   map[string]*template{},
		constraints: map[identity]*Constraint{},
		others:      map[identity]*unstructured.Unstructured{},
		rules:       map[string]*rule{},
		store:       newStore(),
	}
}

func newStore() storage.Store {
	return inmem.NewWithOpts(inmem.OptRoundTripOnWrite(false), inmem.OptReturnASTValuesOnRead(true))
}

// Put adds or replaces one of Gatekeeper's objects, and ignores any other. The order does not matter.
// An object that is broken becomes a gap of the requests that it would have judged.
func (e *Engine) Put(object *unstructured.Unstructured) {
	if !Owns(object.GroupVersionKind().GroupKind()) {
		return
	}
	object = object.DeepCopy()
	delete(object.Object, "status")
	e.mutex.Lock()
	defer e.mutex.Unlock()
	switch id := e.forget(object); id.group {
	case TemplateGroup:
		e.templates[id.name] = newTemplate(object)
	case ConstraintGroup:
		e.constraints[id] = newConstraint(object)
	default:
		e.others[id] = object
	}
}

// Delete removes the object of that kind and name.
func (e *Engine) Delete(object *unstructured.Unstructured) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.forget(object)
}

func (e *Engine) forget(object *unstructured.Unstructured) identity {
	id := identify(object)
	switch id.group {
	case TemplateGroup:
		delete(e.templates, id.name)
		delete(e.rules, id.name)
	case ConstraintGroup:
		delete(e.constraints, id)
		delete(e.rules, strings.ToLower(id.kind))
	default:
		delete(e.others, id)
		e.settings = nil
	}
	return id
}

// Templates returns the ConstraintTemplates, by name. The caller must not change them.
func (e *Engine) Templates() []*unstructured.Unstructured {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var objects []*unstructured.Unstructured
	for _, name := range slices.Sorted(maps.Keys(e.templates)) {
		objects = append(objects, e.templates[name].object)
	}
	return objects
}

// allRules returns a rule for each kind of constraint, in order.
func (e *Engine) allRules() []*rule {
	byName := map[string][]*Constraint{}
	for _, id := range slices.SortedFunc(maps.Keys(e.constraints), compareIdentities) {
		name := strings.ToLower(id.kind)
		byName[name] = append(byName[name], e.constraints[id])
	}
	var rules []*rule
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if e.rules[name] == nil {
			e.rules[name] = newRule(e.templates[name], byName[name], e.store, e.knownServer)
		}
		rules = append(rules, e.rules[name])
	}
	return rules
}

// Webhooks names the webhooks of Gatekeeper's chart.
func (e *Engine) Webhooks() (mutating, validating string) { return mutatingWebhook, validatingWebhook }

// Covers reports whether a webhook is Gatekeeper's, or a ValidatingAdmissionPolicy was generated from a template
// that the engine evaluates.
func (e *Engine) Covers(kind schema.GroupKind, name string) bool {
	if kind.Kind != "ValidatingAdmissionPolicy" {
		return name == mutatingWebhook || name == validatingWebhook
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	name, generated := strings.CutPrefix(name, "gatekeeper-")
	return generated && e.templates[name] != nil && e.templates[name].cel() != nil && !e.switchedOff(validatingWebhook)
}
