package gatekeeper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/gatekeeper/v3/pkg/expansion"
	mutationtypes "github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/types"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy"
)

// Violation is one message of one constraint about one object.
type Violation struct {
	Constraint *Constraint
	Action     string
	// Message is Gatekeeper's own.
	Message string
	// Explanation is what the template's Rego says, where its CEL gave no reason.
	Explanation string
}

// Verdict is what the constraints say of one object.
type Verdict struct {
	Violations []Violation
	Gaps       []finding.Gap
}

// subject is something to review.
type subject struct {
	// objects are what constraints are matched with: the object, and the old one if there is one.
	objects   []*unstructured.Unstructured
	namespace *corev1.Namespace
	// namespaceUnknown is set if the namespace is a stand-in that has only a name.
	namespaceUnknown bool
	source           mutationtypes.SourceType
	operation        admissionv1.Operation
	// review returns it in the form that the constraint framework takes.
	review func() (any, error)
	// implied is set if an ExpansionTemplate generated it.
	implied *expansion.Resultant
	// document is the object as JSON. An audit also keeps it pruned to what any program reads, other than all.
	document []byte
	pruned   []byte
}

// judge holds the steps in which admission and audit differ.
type judge struct {
	rules []*rule
	// action is what a violation of the constraint does, or "" if the constraint does not apply.
	action func(*rule, *Constraint) string
	// prepare makes ready the inventory that a program reads, and returns what is missing from it.
	prepare func(*program) (inventoryGaps, error)
	// evaluate returns the messages by constraint name.
	evaluate func(context.Context, *program, []*Constraint, *subject) (map[string][]string, error)
}

func (j *judge) judge(ctx context.Context, s *subject, verdict *Verdict) {
	for _, r := range j.rules {
		var matched []*Constraint
		for _, c := range r.constraints {
			if j.action(r, c) == "" {
				continue
			}
			if s.namespaceUnknown && c.needsNamespaceLabels(s) {
				verdict.Gaps = append(verdict.Gaps, c.gap(j.actionOn(s, r, c), unknownNamespace(s)))
			} else if matches, err := c.matches(s); matches || err != nil {
				matched = append(matched, c)
			}
		}
		if len(matched) > 0 && (s.operation == "" || r.template == nil || r.template.judges(s.operation)) {
			j.apply(ctx, r, matched, s, verdict)
		}
	}
}

func (j *judge) actionOn(s *subject, r *rule, c *Constraint) string {
	if s.implied != nil && s.implied.EnforcementAction != "" {
		return s.implied.EnforcementAction
	}
	return j.action(r, c)
}

func (j *judge) apply(ctx context.Context, r *rule, matched []*Constraint, s *subject, verdict *Verdict) {
	p, err := r.program()
	var missing inventoryGaps
	var messages map[string][]string
	if err == nil {
		missing, err = j.prepare(p)
	}
	if err == nil && s.namespaceUnknown && p.reads().Namespace {
		err = unknownNamespace(s)
	}
	if err == nil {
		err = cmp.Or(missing.fatal, p.readsRedacted(s))
	}
	if err == nil {
		messages, err = j.evaluate(ctx, p, matched, s)
	}
	for _, c := range matched {
		action := j.actionOn(s, r, c)
		switch {
		case err != nil:
			verdict.Gaps = append(verdict.Gaps, c.gap(action, err))
		case p.refused[c.Name] != nil:
			verdict.Gaps = append(verdict.Gaps, c.gap(action, p.refused[c.Name]))
		default:
			verdict.Gaps = append(verdict.Gaps, caveats(c, p, missing)...)
			for _, message := range slices.Sorted(slices.Values(messages[c.Name])) {
				violation := Violation{Constraint: c, Action: action, Message: message}
				if givesNoReason(message) {
					violation.Explanation = j.explain(ctx, r, c, s)
				}
				if s.implied != nil {
					violation.Message = fmt.Sprintf("[Implied by %s] %s", s.implied.TemplateName, message)
				}
				verdict.Violations = append(verdict.Violations, violation)
			}
		}
	}
}

// caveats are the ways in which a constraint checks less than its author meant.
func caveats(c *Constraint, p *program, missing inventoryGaps) []finding.Gap {
	var gaps []finding.Gap
	// Azure's add-on passes each definition's values whether or not the template takes them.
	if dropped := p.dropped[c.Name]; len(dropped) > 0 && c.Azure == nil {
		gaps = append(gaps, c.gap("", "its template's schema has no "+strings.Join(dropped, ", ")+", which the API server drops"))
	}
	for _, caveat := range missing.caveats {
		gaps = append(gaps, c.gap("", caveat))
	}
	return gaps
}

// givesNoReason recognises the messages that Kubernetes' CEL validator makes up when the policy gave none.
func givesNoReason(message string) bool {
	return strings.HasPrefix(message, "failed expression: ") ||
		strings.HasPrefix(message, "expression '") && strings.Contains(message, "' resulted in error: ")
}

func (j *judge) explain(ctx context.Context, r *rule, c *Constraint, s *subject) string {
	p := r.explainer()
	if p == nil || p.inventory != nil {
		return ""
	}
	messages, _ := j.evaluate(ctx, p, []*Constraint{c}, s) // The verdict stands without it.
	return strings.Join(slices.Sorted(slices.Values(messages[c.Name])), "; ")
}

// needsNamespaceLabels reports whether it takes more than the namespace's name to know if the constraint matches.
func (c *Constraint) needsNamespaceLabels(s *subject) bool {
	if policy.SelectsByNameAlone(c.match.NamespaceSelector) {
		return false
	}
	otherwise := Constraint{match: c.match}
	otherwise.match.NamespaceSelector = nil
	matches, _ := otherwise.matches(s)
	return matches
}

func unknownNamespace(s *subject) error {
	return fmt.Errorf("it depends on Namespace %s, which is not known", s.namespace.Name)
}

// setNamespace looks up the subject's namespace, if it has one.
func (s *subject) setNamespace(cluster Cluster, name string) {
	if name == "" {
		return
	}
	if s.namespace = cluster.Namespace(name); s.namespace == nil {
		s.namespace, s.namespaceUnknown = &corev1.Namespace{}, true
		s.namespace.Name, s.namespace.Labels = name, map[string]string{corev1.LabelMetadataName: name}
	}
}

// expand returns the subjects that ExpansionTemplates generate from an object.
func (s *subject) expand(system *expansion.System, object *unstructured.Unstructured, username string) (_ []*subject, err error) {
	defer recoverInto(&err)
	resultants, err := system.Expand(&mutationtypes.Mutable{Object: object, Namespace: s.namespace, Username: username})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(resultants, func(a, b *expansion.Resultant) int { return strings.Compare(a.TemplateName, b.TemplateName) })
	var subjects []*subject
	for _, resultant := range resultants {
		generated := *s
		generated.objects, generated.source = []*unstructured.Unstructured{resultant.Obj}, mutationtypes.SourceTypeGenerated
		generated.implied, generated.pruned = resultant, nil
		if generated.document, err = resultant.Obj.MarshalJSON(); err != nil {
			return nil, err
		}
		generated.review = func() (any, error) {
			return &target.AugmentedUnstructured{
				Object: *resultant.Obj, Namespace: s.namespace, Operation: s.operation, Source: generated.source,
			}, nil
		}
		subjects = append(subjects, &generated)
	}
	return subjects, nil
}
