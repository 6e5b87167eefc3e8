package gatekeeper

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"sync"

	"github.com/open-policy-agent/frameworks/constraint/pkg/client/reviews"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/util"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// shortcut evaluates a program on objects that are pruned to what it reads, and remembers the results.
// It returns an error wherever it cannot promise what the plain path would say.
type shortcut struct {
	engine  *Engine
	program *program
	// fromPruned is set if a subject's pruned form has all that the program reads.
	fromPruned bool
	// query and parameters are for Rego.
	query      ast.Body
	parameters map[string]*ast.Term
	results    recent
}

var errUnusual = errors.New("only the plain path can tell")

var violationVar = ast.Var("violation")

func newShortcut(e *Engine, p *program, inUnion bool) (*shortcut, error) {
	s := &shortcut{engine: e, program: p, fromPruned: inUnion && !p.reads().Object.Whole(), parameters: map[string]*ast.Term{}}
	if !p.isRepeatable {
		return nil, errUnusual
	}
	if p.rego == nil {
		return s, nil
	}
	for name, constraint := range p.loaded {
		parameters, _, _ := unstructured.NestedFieldNoCopy(constraint.Object, "spec", "parameters")
		if parameters == nil {
			parameters = map[string]any{}
		}
		value, err := ast.InterfaceToValue(parameters)
		if err != nil {
			return nil, err
		}
		s.parameters[name] = ast.NewTerm(value)
	}
	var err error
	s.query, err = p.rego.QueryCompiler().Compile(ast.NewBody(ast.NewExpr(ast.NewTerm(violationRef.Append(ast.NewTerm(violationVar))))))
	return s, err
}

func (s *shortcut) evaluate(ctx context.Context, matched []*Constraint, of *subject) (map[string][]string, error) {
	document, tree := of.pruned, s.program.reads().Object
	if !s.fromPruned {
		document = of.document
	}
	masked := tree.Mask(make([]byte, 0, len(document)), document)
	var all map[string][]string
	for _, c := range matched {
		if s.program.loaded[c.Name] == nil {
			continue
		}
		if _, err := c.matches(of); err != nil {
			return nil, err
		}
		messages, err := s.remembered(ctx, c, masked, of)
		if err == nil && len(messages) > 0 {
			messages, err = s.remembered(ctx, c, tree.Prune(make([]byte, 0, len(masked)), document), of)
		}
		if err != nil {
			return nil, err
		}
		if len(messages) > 0 {
			if all == nil {
				all = map[string][]string{}
			}
			all[c.Name] = messages
		}
	}
	return all, nil
}

func (s *shortcut) remembered(ctx context.Context, c *Constraint, document []byte, of *subject) ([]string, error) {
	result := s.results.slot(resultKey{c, sha256.Sum256(document)})
	result.once.Do(func() {
		result.err = guarded(ctx, s.engine.timeLimit, func(ctx context.Context) (err error) {
			result.messages, err = s.run(ctx, c, document, of)
			return err
		})
	})
	return result.messages, result.err
}

// run makes the review that target.K8sValidationTarget makes of a stored object. All that the program can see of it
// comes from the document, or from the Namespace that the document names.
func (s *shortcut) run(ctx context.Context, c *Constraint, document []byte, of *subject) ([]string, error) {
	names := gjson.GetManyBytes(document, "metadata.name", "metadata.namespace")
	request := &admissionv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind(of.objects[0].GroupVersionKind()),
		Name: names[0].Str, Namespace: names[1].Str,
		Object: runtime.RawExtension{Raw: document},
	}
	var namespace map[string]any
	if s.program.reads().Namespace {
		var err error
		if namespace, err = util.NamespaceToMap(of.namespace); err != nil {
			return nil, err
		}
	}
	if s.program.rego != nil {
		return s.runRego(ctx, c, request, namespace)
	}
	constraints := []*unstructured.Unstructured{s.program.loaded[c.Name]}
	response, err := s.program.driver.Query(ctx, target.Name, constraints, celReview{request}, reviews.Namespace(namespace))
	if err != nil {
		return nil, err
	}
	var messages []string
	for _, result := range response.Results {
		messages = append(messages, result.Msg)
	}
	return messages, nil
}

type celReview struct{ request *admissionv1.AdmissionRequest }

func (r celReview) GetAdmissionRequest() *admissionv1.AdmissionRequest { return r.request }

// runRego does the work of the Rego driver's Query and of its hook module, with a query that is compiled once.
func (s *shortcut) runRego(
	ctx context.Context, c *Constraint, request *admissionv1.AdmissionRequest, namespace map[string]any,
) ([]string, error) {
	document, err := json.Marshal(struct {
		*admissionv1.AdmissionRequest
		NamespaceObject map[string]any `json:"namespaceObject"`
	}{request, namespace})
	if err != nil {
		return nil, err
	}
	review, err := regoValue(document)
	if err != nil {
		return nil, err
	}
	input := ast.ObjectTerm(ast.Item(ast.InternedTerm("review"), ast.NewTerm(review)),
		ast.Item(ast.InternedTerm("parameters"), s.parameters[c.Name]))
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()

	// The hook gathers a set of messages with their details, so other fields tell no two violations apart.
	var messages []string
	seen := ast.NewSet()
	collect := func(result topdown.QueryResult) error {
		violation, isObject := result[violationVar].Value.(ast.Object)
		if !isObject || violation.Get(ast.InternedTerm("msg")) == nil {
			return errUnusual
		}
		message, details := violation.Get(ast.InternedTerm("msg")), violation.Get(ast.InternedTerm("details"))
		text, isString := message.Value.(ast.String)
		if !isString {
			return errUnusual
		}
		if details == nil {
			details = ast.ObjectTerm()
		}
		if key := ast.ArrayTerm(message, details); !seen.Contains(key) {
			seen.Add(key)
			messages = append(messages, string(text))
		}
		return nil
	}
	err = storage.Txn(ctx, s.engine.store, storage.TransactionParams{}, func(transaction storage.Transaction) error {
		return topdown.NewQuery(s.query).WithCompiler(s.program.rego).WithStore(s.engine.store).WithTransaction(transaction).
			WithInput(input).WithCancel(cancel).WithEarlyExit(false).Iter(ctx, collect)
	})
	return messages, err
}

type resultKey struct {
	constraint *Constraint
	document   [sha256.Size]byte
}

type result struct {
	once     sync.Once
	messages []string
	err      error
}

// recent remembers the latest results. Replicas are listed side by side, so a few are enough.
type recent struct {
	mutex      sync.Mutex
	young, old map[resultKey]*result
}

const generationSize = 512

func (r *recent) slot(key resultKey) *result {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if known := r.young[key]; known != nil {
		return known
	}
	slot := r.old[key]
	if slot == nil {
		slot = &result{}
	}
	if r.young == nil || len(r.young) >= generationSize {
		r.young, r.old = map[resultKey]*result{}, r.young
	}
	r.young[key] = slot
	return slot
}
