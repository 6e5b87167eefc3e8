package reads

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// stepLimit bounds the analysis, which follows each function anew at each call.
const stepLimit = 200_000

var inventoryRef = ast.MustParseRef("data.inventory")

// Rego analyses the rule at entry, whose input holds a review.
//
// Pruning may change the order in which a set is walked. The result therefore holds for an evaluation without
// early exit that ends with no error; any other must be repeated on the whole object.
func Rego(compiler *ast.Compiler, entry ast.Ref) Policy {
	a := &regoAnalysis{compiler: compiler, input: &Tree{}, inventory: &Tree{}, documents: map[*ast.Rule]value{}}
	a.newScope().ref(entry).report()

	policy := ofReview(a.input.field("review"))
	if a.lost || a.input.Whole() || a.input.each != nil {
		policy = ofReview(Everything())
	}
	for _, module := range compiler.Modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			if builtin := ast.BuiltinMap[ref.String()]; builtin != nil && builtin.Nondeterministic {
				policy.Repeatable = false
			}
			if ref.HasPrefix(inventoryRef) {
				policy.Inventory = a.inventory
			}
			return false
		})
	}
	a.inventory.whole = a.inventory.whole || a.lost
	a.inventory.seal()
	return policy
}

type regoAnalysis struct {
	compiler         *ast.Compiler
	input, inventory *Tree
	documents        map[*ast.Rule]value
	steps            int
	// lost is set by a construct that the analysis cannot follow.
	lost bool
}

// scope follows one body. The compiler has put its expressions in the order in which they bind variables.
type scope struct {
	*regoAnalysis
	bound map[ast.Var]value
	// branches is set once the body may succeed in more than one way.
	branches bool
	// ordered is set where the order and number of those ways can be observed.
	ordered bool
}

func (a *regoAnalysis) newScope() *scope { return &scope{regoAnalysis: a, bound: map[ast.Var]value{}} }

func (s *scope) nested(ordered bool) *scope {
	return &scope{regoAnalysis: s.regoAnalysis, bound: maps.Clone(s.bound), ordered: ordered}
}

func (s *scope) body(body ast.Body) *scope {
	for _, expr := range body {
		s.steps++
		if s.lost = s.lost || s.steps > stepLimit || len(expr.With) > 0; s.lost {
			break
		}
		if expr.Negated {
			s.nested(true).expression(expr)
		} else {
			s.expression(expr)
		}
	}
	return s
}

func (s *scope) expression(expr *ast.Expr) {
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		s.term(terms)
	case []*ast.Term:
		s.call(expr.Operator(), expr.Operands())
	case *ast.Every:
		domain, inner := s.term(terms.Domain), s.nested(true)
		domain.useSet()
		if terms.Key != nil {
			inner.unify(terms.Key, value{})
		}
		inner.unify(terms.Value, domain.elements())
		inner.body(terms.Body)
	default:
		s.lost = true
	}
}

func (s *scope) isFree(term *ast.Term) bool {
	name, isVar := term.Value.(ast.Var)
	_, bound := s.bound[name]
	return isVar && !bound && !ast.RootDocumentNames.Contains(term)
}

// unify binds a free variable to the value, and compares anything else with it.
func (s *scope) unify(term *ast.Term, v value) {
	if name, _ := term.Value.(ast.Var); s.isFree(term) {
		s.bound[name] = v
		return
	}
	v.use()
	s.term(term).use()
}

func (s *scope) term(term *ast.Term) value {
	switch v := term.Value.(type) {
	case ast.Null, ast.Boolean, ast.Number:
	case ast.String:
		return literal(string(v))
	case ast.Var:
		if ast.RootDocumentNames.Contains(term) {
			return s.ref(ast.Ref{term})
		}
		if s.isFree(term) {
			// It is part of a pattern, and what the pattern is matched with is used whole.
			s.bound[v], s.branches = value{}, true
		}
		return s.bound[v]
	case ast.Ref:
		return s.ref(v)
	case *ast.Array:
		var items value
		v.Foreach(func(item *ast.Term) { items = join(items, s.term(item)) })
		return collection(items, false)
	case ast.Set:
		var items value
		v.Foreach(func(item *ast.Term) { items = join(items, s.term(item)) })
		return collection(items, true)
	case ast.Object:
		var items value
		v.Foreach(func(key, item *ast.Term) {
			if items = join(items, s.term(item)); !ast.IsConstant(key.Value) {
				// Two keys may turn out the same.
				s.term(key).use()
				items.use()
			}
		})
		return collection(items, false)
	case *ast.ArrayComprehension:
		return collection(s.nested(true).body(v.Body).term(v.Term), false)
	case *ast.SetComprehension:
		return collection(s.nested(false).body(v.Body).term(v.Term), true)
	case *ast.ObjectComprehension:
		inner := s.nested(false).body(v.Body)
		join(inner.term(v.Key), inner.term(v.Value)).use()
	default:
		s.lost = true
	}
	return value{}
}

func (s *scope) ref(ref ast.Ref) value {
	current, steps := s.root(ref)
	for _, step := range steps {
		if !s.isFree(step) {
			current = current.at(s.term(step))
			continue
		}
		s.branches = true
		if s.ordered {
			current.useSet()
		}
		var key value
		if current.set {
			key = join(*current.items)
		}
		s.unify(step, key)
		current = current.elements()
	}
	return current.hold()
}

// root returns what a reference starts from, and its remaining steps.
func (s *scope) root(ref ast.Ref) (value, ast.Ref) {
	switch {
	case ref[0].Equal(ast.InputRootDocument):
		return part(s.input), ref[1:]
	case ref.HasPrefix(inventoryRef):
		return part(s.inventory), ref[len(inventoryRef):]
	case !ref[0].Equal(ast.DefaultRootDocument):
		return s.term(ref[0]), ref[1:]
	}
	for length := 2; length <= len(ref.ConstantPrefix()); length++ {
		if rules := s.compiler.GetRulesExact(ref[:length]); len(rules) > 0 {
			return s.document(ref[:length], rules), ref[length:]
		}
	}
	s.lost = true
	return value{}, nil
}

func (a *regoAnalysis) document(path ast.Ref, rules []*ast.Rule) value {
	if known, found := a.documents[rules[0]]; found {
		return known
	}
	if len(a.compiler.GetRulesWithPrefix(path)) != len(rules) {
		a.lost = true
	}
	var document value
	switch {
	case slices.ContainsFunc(rules, func(rule *ast.Rule) bool { return !rule.Head.Ref()[1:].IsGround() }):
		// The rules build an object, and their values are compared where keys meet.
		for _, rule := range rules {
			inner := a.newScope().body(rule.Body)
			for _, term := range append(slices.Clone(rule.Head.Ref()[1:]), rule.Head.Key, rule.Head.Value) {
				if term != nil {
					inner.term(term).use()
				}
			}
		}
	case rules[0].Head.RuleKind() == ast.MultiValue:
		for _, rule := range rules {
			document = join(document, collection(a.newScope().body(rule.Body).term(rule.Head.Key), true))
		}
	default:
		document = a.result(rules, nil)
	}
	a.documents[rules[0]] = document
	return document
}

// result is the value of a function or of a complete rule.
func (a *regoAnalysis) result(rules []*ast.Rule, arguments []value) value {
	var result value
	ways := 0
	for _, first := range rules {
		if !first.Default {
			ways++
		}
		for rule := first; rule != nil; rule = rule.Else {
			if len(rule.Head.Args) != len(arguments) || rule.Head.Value == nil {
				a.lost = true
				return value{}
			}
			inner := a.newScope()
			for i, parameter := range rule.Head.Args {
				inner.unify(parameter, arguments[i])
			}
			if result = join(result, inner.body(rule.Body).term(rule.Head.Value)); inner.branches {
				ways++
			}
		}
	}
	if ways > 1 {
		// OPA compares the results, to report a conflict.
		result.use()
	}
	return result
}
