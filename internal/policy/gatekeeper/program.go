package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/open-policy-agent/frameworks/constraint/pkg/client"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers"
	regodriver "github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego"
	regoschema "github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego/schema"
	"github.com/open-policy-agent/frameworks/constraint/pkg/client/reviews"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/drivers/k8scel"
	celschema "github.com/open-policy-agent/gatekeeper/v3/pkg/drivers/k8scel/schema"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/util"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/policy/gatekeeper/reads"
	"github.com/willrun/willrun/internal/prose"
)

// rule is a template with its constraints. It is compiled when one of them first matches.
type rule struct {
	// template is nil if it is missing.
	template    *template
	constraints []*Constraint
	program     func() (*program, error)
	// explainer is the Rego of a template that is evaluated by CEL, or nil.
	explainer func() *program
}

func newRule(t *template, constraints []*Constraint, store storage.Store, server func() server) *rule {
	name := strings.ToLower(constraints[0].Kind)
	return &rule{
		template:    t,
		constraints: constraints,
		program: sync.OnceValues(func() (*program, error) {
			if t == nil {
				return nil, fmt.Errorf("its ConstraintTemplate %s is missing", name)
			}
			var compiled *program
			engine, err := server().engineFor(t)
			if err == nil {
				compiled, err = programFor(t, engine, constraints, store)
			}
			if err != nil {
				return nil, fmt.Errorf("its ConstraintTemplate %s cannot be loaded: %s", name, prose.OneLine(err.Error()))
			}
			return compiled, nil
		}),
		explainer: sync.OnceValue(func() *program {
			if t == nil {
				return nil
			}
			if engine, err := server().engineFor(t); err != nil || engine == regoschema.Name {
				return nil
			}
			compiled, _ := programFor(t, regoschema.Name, constraints, store) // The verdict stands without it.
			return compiled
		}),
	}
}

// admissionAction is what a violation does to a request. The engine answers for the generated
// ValidatingAdmissionPolicy too, so an action that is scoped to it counts.
func (r *rule) admissionAction(c *Constraint) string {
	if r.template != nil && c.action(util.VAPEnforcementPoint) != c.action(util.WebhookEnforcementPoint) && r.template.generatesPolicy() {
		return c.action(util.WebhookEnforcementPoint, util.VAPEnforcementPoint)
	}
	return c.action(util.WebhookEnforcementPoint)
}

// program is a rule, loaded into the constraint framework with one engine.
type program struct {
	client *client.Client
	driver drivers.Driver
	// rego is nil for CEL.
	rego *ast.Compiler
	// reads parses CEL a second time, and few checks need it. Inventory is its part that only Rego has.
	reads     func() reads.Policy
	inventory *reads.Tree
	// isRepeatable and namesNamespace are for the memory of verdicts. The second may be true of a program that does not read it.
	isRepeatable, namesNamespace bool
	// mentions knows the field names in the code and the parameters.
	mentions func() redact.Reader
	// loaded holds each constraint as Gatekeeper has it, by name, and refused why it does not have the others.
	loaded  map[string]*unstructured.Unstructured
	refused map[string]error
	// dropped lists a constraint's fields that its template's schema lacks.
	dropped map[string][]string
	// verdicts holds the messages that requests have got, by their digest.
	verdicts sync.Map
}

func compile(t *template, engine string, constraints []*Constraint, store storage.Store) (p *program, err error) {
	defer recoverInto(&err)
	crd, err := t.crd()
	if err != nil {
		return nil, err
	}
	structural, err := schema.NewStructural(crd.Spec.Validation.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	p = &program{loaded: map[string]*unstructured.Unstructured{}, refused: map[string]error{}, dropped: map[string][]string{}}
	if err := p.addTemplate(t, engine, store); err != nil {
		return nil, err
	}
	texts := []any{t.code(engine).Source.Value}
	for _, c := range constraints {
		if redact.Is(fmt.Sprint(c.object.Object["spec"])) {
			p.refused[c.Name] = errors.New(redact.InPolicy)
		} else if err := p.addConstraint(c, structural); err != nil {
			p.refused[c.Name] = fmt.Errorf("it is not valid: %s", prose.OneLine(err.Error()))
		} else {
			texts = append(texts, p.loaded[c.Name].Object["spec"])
		}
	}
	text := fmt.Sprint(texts...)
	p.mentions = sync.OnceValue(func() redact.Reader { return redact.Reads(text) })
	return p, nil
}

func (p *program) addTemplate(t *template, engine string, store storage.Store) (err error) {
	if engine == celschema.Name {
		p.driver, err = k8scel.New()
	} else {
		p.driver, err = regodriver.New(regodriver.Storage(map[string]storage.Store{target.Name: store}))
	}
	if err != nil {
		return err
	}
	if p.client, err = newClient(p.driver); err != nil {
		return err
	}
	decoded, err := t.decode()
	if err != nil {
		return err
	}
	if _, err := p.client.AddTemplate(context.Background(), decoded.DeepCopy()); err != nil {
		return err
	}
	if engine == celschema.Name {
		p.reads = sync.OnceValue(func() reads.Policy { return reads.CEL(t.cel()) })
		p.isRepeatable, p.namesNamespace = true, strings.Contains(fmt.Sprint(t.code(engine).Source.Value), "namespaceObject")
		return nil
	}
	if p.rego, err = compileRego(*t.code(engine)); err != nil {
		return err
	}
	read := reads.Rego(p.rego, violationRef)
	p.reads = func() reads.Policy { return read }
	p.inventory, p.isRepeatable, p.namesNamespace = read.Inventory, read.Repeatable, read.Namespace
	return nil
}

// addConstraint first does to the constraint what the API server would have done when it stored it.
func (p *program) addConstraint(c *Constraint, structural *schema.Structural) error {
	object, _ := portable(c.object)
	object.SetAPIVersion(ConstraintGroup + "/v1beta1")
	options := schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	p.dropped[c.Name] = pruning.PruneWithOptions(object.Object, structural, true, options)
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, structural)
	defaulting.Default(object.Object, structural)
	if err := validateAction(object); err != nil {
		return err
	}
	if _, err := p.client.AddConstraint(context.Background(), object); err != nil {
		return err
	}
	p.loaded[c.Name] = object
	return nil
}

// review is the plain path through the constraint framework. It returns the messages by constraint name.
func (p *program) review(ctx context.Context, s *subject) (map[string][]string, error) {
	review, err := s.review()
	if err != nil {
		return nil, err
	}
	namespace, err := util.NamespaceToMap(s.namespace)
	if err != nil {
		return nil, err
	}
	responses, err := p.client.Review(ctx, review, reviews.Namespace(namespace))
	if err != nil {
		return nil, err
	}
	messages := map[string][]string{}
	for _, result := range responses.Results() {
		name := result.Constraint.GetName()
		messages[name] = append(messages[name], result.Msg)
	}
	return messages, nil
}
