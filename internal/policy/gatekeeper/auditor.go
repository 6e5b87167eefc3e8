package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/open-policy-agent/gatekeeper/v3/pkg/controller/config/process"
	mutationtypes "github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/types"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/gatekeeper/reads"
)

// Auditor judges stored objects as Gatekeeper's audit does. It is given its inventory with Sync, then Ready is
// called, and after that Review is safe for concurrent use.
type Auditor struct {
	judge
	engine      *Engine
	settings    *settings
	constraints []*Constraint
	programs    []*program

	// objectReads and inventoryReads are what any program reads.
	objectReads, inventoryReads *reads.Tree
	syncedKinds                 []schema.GroupKind
	inventory                   *inventory
	shortfalls                  map[*program]inventoryGaps

	// states holds a *programState for each *program.
	states sync.Map
	// plain turns every shortcut off. Tests compare the two ways.
	plain bool
}

type programState struct {
	shortcut func() (*shortcut, error)
	// timeouts counts the evaluations that were too slow, and lastTimeout is the error of one.
	timeouts    atomic.Int32
	lastTimeout atomic.Pointer[error]
}

// mostTimeouts is how often a template may reach the time limit before the audit goes on without it.
const mostTimeouts = 3

// headReads is what matching and exemptions look at.
var headReads = reads.Paths("apiVersion", "kind", "metadata.name", "metadata.generateName", "metadata.namespace", "metadata.labels")

// Auditor compiles every template that has a constraint. The engine must not be used while the Auditor is.
func (e *Engine) Auditor() *Auditor {
	a := &Auditor{engine: e, settings: e.currentSettings(), shortfalls: map[*program]inventoryGaps{}}
	a.judge = judge{
		rules:    e.allRules(),
		action:   func(_ *rule, c *Constraint) string { return c.AuditAction() },
		prepare:  func(p *program) (inventoryGaps, error) { return a.shortfalls[p], nil },
		evaluate: a.evaluateStored,
	}
	ofObject, ofInventory := []*reads.Tree{headReads}, []*reads.Tree{}
	for _, r := range a.rules {
		a.constraints = append(a.constraints, r.constraints...)
		if p, err := r.program(); err == nil {
			a.programs, ofInventory = append(a.programs, p), append(ofInventory, p.inventory)
			if !p.reads().Object.Whole() {
				ofObject = append(ofObject, p.reads().Object)
			}
		}
	}
	a.objectReads, a.inventoryReads = reads.Union(ofObject...), reads.Union(ofInventory...)
	a.inventory, a.syncedKinds = newInventory(a.settings, a.programs...), a.settings.kindsReadBy(a.inventoryReads)
	return a
}

// Constraints returns every constraint, by kind and name.
func (a *Auditor) Constraints() []*Constraint { return a.constraints }

// Gaps names what cannot be audited, whatever the objects are.
func (a *Auditor) Gaps() []finding.Gap {
	gaps := slices.Clone(a.settings.gaps)
	for _, r := range a.rules {
		p, err := r.program()
		for _, c := range r.constraints {
			switch action := c.AuditAction(); {
			case action == "":
				gaps = append(gaps, c.gap(action, "none of its scopedEnforcementActions is for audit.gatekeeper.sh"))
			case err != nil:
				gaps = append(gaps, c.gap(action, err))
			case p.refused[c.Name] != nil:
				gaps = append(gaps, c.gap(action, p.refused[c.Name]))
			default:
				gaps = append(gaps, caveats(c, p, a.shortfalls[p])...)
				if why := c.whyNoKindMatches(); why != "" {
					gaps = append(gaps, c.gap("", why))
				}
			}
		}
	}
	return gaps
}

// Audits reports whether a constraint can match objects of the kind, or what is expanded from them.
func (a *Auditor) Audits(kind schema.GroupKind) bool {
	return slices.ContainsFunc(a.constraints, func(c *Constraint) bool {
		return c.AuditAction() != "" && (a.settings.expanded[kind] || c.matchesKind(kind))
	})
}

// SyncedKinds are the kinds that Gatekeeper syncs and a template reads.
func (a *Auditor) SyncedKinds() []schema.GroupKind { return a.syncedKinds }

// Sync adds an object of one of the SyncedKinds to the inventory. Only the fields that are read are kept.
func (a *Auditor) Sync(object *manifest.Object) error {
	head := &unstructured.Unstructured{}
	head.SetGroupVersionKind(object.GVK)
	head.SetNamespace(object.Namespace)
	head.SetName(object.Name)
	document := pruneForInventory(head, object.JSON, a.inventoryReads)
	a.engine.learnSynced(object.GVK.GroupKind(), object.JSON, document)
	if err := a.inventory.add(head, document); err != nil {
		return fmt.Errorf("%s: %s: %w", object.Source, object, err)
	}
	return nil
}

// Ready ends the inventory. The function says whether all objects of a kind were given to Sync, and redacted
// whether the objects come from `willrun snapshot`.
func (a *Auditor) Ready(known func(schema.GroupKind) bool, redacted bool) error {
	for _, p := range a.programs {
		missing := a.inventory.inventoryGaps(p, known)
		if field := p.mentions().Dropped(); redacted && field != "" {
			missing.fatal = redactedError(field)
		}
		a.shortfalls[p] = missing
	}
	gathered := a.inventory
	a.inventory = nil
	return gathered.publish(a.engine.store)
}

// Review judges an object as it is, with no defaulting and no mutation. It follows reviewObjects of Gatekeeper's
// audit manager.
func (a *Auditor) Review(ctx context.Context, object *manifest.Object) (Verdict, error) {
	var verdict Verdict
	head := &unstructured.Unstructured{}
	s := &subject{objects: []*unstructured.Unstructured{head}, source: mutationtypes.SourceTypeOriginal}
	s.document, s.pruned = object.JSON, a.objectReads.Prune(make([]byte, 0, 1<<10), object.JSON)
	if err := utiljson.Unmarshal(headReads.Prune(make([]byte, 0, len(s.pruned)), s.pruned), &head.Object); err != nil {
		return verdict, fmt.Errorf("%s: %s: %w", object.Source, object, err)
	}
	if a.settings.excludes(process.Audit, head) {
		return verdict, nil
	}
	s.setNamespace(a.engine.cluster, head.GetNamespace())
	s.review = func() (any, error) {
		whole, err := object.Unstructured()
		if err != nil {
			return nil, err
		}
		return &target.AugmentedUnstructured{Object: *whole, Namespace: s.namespace, Source: s.source}, nil
	}
	a.judge.judge(ctx, s, &verdict)
	if a.settings.expanded[object.GVK.GroupKind()] {
		if err := a.reviewExpanded(ctx, object, s, &verdict); err != nil {
			verdict.Gaps = append(verdict.Gaps, finding.Gap{
				Code: finding.PolicyNotEvaluated, Subject: finding.Object{
					Kind: object.GVK.Kind, Namespace: object.Namespace, Name: object.Name,
				},
				What: "the expansion of " + object.String(), Why: err.Error(), Blocking: true,
			})
		}
	}
	return verdict, ctx.Err()
}

func (a *Auditor) reviewExpanded(ctx context.Context, object *manifest.Object, parent *subject, verdict *Verdict) error {
	whole, err := object.Unstructured()
	if err != nil {
		return err
	}
	generated, err := parent.expand(a.settings.expansion, whole, "")
	if err != nil {
		return err
	}
	for _, s := range generated {
		s.pruned = a.objectReads.Prune(nil, s.document)
		a.judge.judge(ctx, s, verdict)
	}
	return nil
}

func (a *Auditor) stateOf(p *program) *programState {
	state, found := a.states.Load(p)
	if !found {
		state, _ = a.states.LoadOrStore(p, &programState{shortcut: sync.OnceValues(func() (*shortcut, error) {
			return newShortcut(a.engine, p, slices.Contains(a.programs, p))
		})})
	}
	return state.(*programState)
}

// evaluateStored takes the shortcut, and the plain path wherever the shortcut meets anything unusual.
func (a *Auditor) evaluateStored(ctx context.Context, p *program, matched []*Constraint, s *subject) (map[string][]string, error) {
	state := a.stateOf(p)
	if state.timeouts.Load() >= mostTimeouts {
		return nil, *state.lastTimeout.Load()
	}
	var messages map[string][]string
	quick, err := state.shortcut()
	if err == nil && !a.plain {
		if messages, err = quick.evaluate(ctx, matched, s); err == nil {
			return messages, nil
		}
	}
	if messages, err = a.engine.evaluate(ctx, p, matched, s); errors.Is(err, errTooSlow) {
		timeout := err
		state.lastTimeout.Store(&timeout)
		state.timeouts.Add(1)
	}
	return messages, err
}
