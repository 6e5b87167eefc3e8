package reads

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	celschema "github.com/open-policy-agent/gatekeeper/v3/pkg/drivers/k8scel/schema"
	"k8s.io/apiserver/pkg/cel/environment"
)

// CEL analyses a template's CEL source.
func CEL(source *celschema.Source) Policy {
	a := &celAnalysis{review: &Tree{}}
	a.variables = map[string]value{celschema.ObjectName: part(a.review.field("object")), celschema.ParamsName: {}}
	for _, variable := range source.Variables {
		_, repeated := a.variables[variable.Name]
		a.lost = a.lost || repeated
		a.variables[variable.Name] = a.text(variable.Expression)
	}
	for _, condition := range source.MatchConditions {
		a.text(condition.Expression).use()
	}
	for _, validation := range source.Validations {
		a.text(validation.Expression).use()
		if validation.MessageExpression != "" {
			a.text(validation.MessageExpression).report()
		}
	}
	if a.lost {
		return ofReview(Everything())
	}
	return ofReview(a.review)
}

type celAnalysis struct {
	review    *Tree
	variables map[string]value
	// lost is set by a construct that the analysis cannot follow.
	lost bool
}

// locals are the variables of the comprehensions around an expression.
type locals map[string]value

func (a *celAnalysis) text(expression string) value {
	parsed, issues := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv().Parse(expression)
	if issues.Err() != nil {
		a.lost = true
		return value{}
	}
	return a.expr(parsed.NativeRep().Expr(), locals{})
}

func (a *celAnalysis) expr(e ast.Expr, scope locals) value {
	switch e.Kind() {
	case ast.LiteralKind:
		if text, isString := e.AsLiteral().(types.String); isString {
			return literal(string(text))
		}
	case ast.IdentKind:
		return a.identifier(e.AsIdent(), scope)
	case ast.SelectKind:
		if selected := a.selection(e.AsSelect(), scope); !e.AsSelect().IsTestOnly() {
			return selected
		}
	case ast.CallKind:
		return a.call(e.AsCall(), scope)
	case ast.ComprehensionKind:
		return a.comprehension(e.AsComprehension(), scope)
	case ast.ListKind:
		return collection(join(a.all(e.AsList().Elements(), scope)...), false)
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			join(a.expr(entry.AsMapEntry().Key(), scope), a.expr(entry.AsMapEntry().Value(), scope)).use()
		}
	default:
		a.lost = true
	}
	return value{}
}

func (a *celAnalysis) all(expressions []ast.Expr, scope locals) []value {
	values := make([]value, len(expressions))
	for i, e := range expressions {
		values[i] = a.expr(e, scope)
	}
	return values
}

func (a *celAnalysis) identifier(name string, scope locals) value {
	if local, found := scope[name]; found {
		return local
	}
	switch name {
	case "object", "namespaceObject":
		return part(a.review.field(name))
	case "request":
		return part(a.review)
	}
	a.lost = a.lost || name == "variables" || strings.HasPrefix(name, ".")
	return value{}
}

func (a *celAnalysis) selection(e ast.SelectExpr, scope locals) value {
	if _, shadowed := scope["variables"]; !shadowed && e.Operand().AsIdent() == "variables" {
		variable, found := a.variables[e.FieldName()]
		a.lost = a.lost || !found
		return variable
	}
	return a.expr(e.Operand(), scope).at(literal(e.FieldName()))
}

// call knows the functions that look at less than all of their arguments. An optional stands for what it holds.
func (a *celAnalysis) call(call ast.CallExpr, scope locals) value {
	operands := call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	arguments := a.all(operands, scope)
	all := join(arguments...)
	switch call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return arguments[0].at(arguments[1])
	case operators.Conditional:
		arguments[0].use()
		return join(arguments[1:]...)
	case operators.Add:
		// Either two lists are joined, or two scalars.
		sum := collection(all.elements(), false)
		sum.quotes = addTrees(all.quotes, all.parts)
		return sum
	case overloads.Size:
		all.elements()
		return value{}
	case operators.Equals, operators.NotEquals:
		if slices.ContainsFunc(operands, func(e ast.Expr) bool { return e.AsLiteral() == types.NullValue }) {
			all.elements() // The cost depends on the size.
			return value{}
		}
	case "orValue", "or", "value":
		return all
	case "hasValue":
		return value{}
	}
	all.use()
	return value{}
}

// comprehension follows an expanded macro. None looks into what it has gathered, so one round tells all.
func (a *celAnalysis) comprehension(loop ast.ComprehensionExpr, scope locals) value {
	item, start := a.expr(loop.IterRange(), scope).elements(), a.expr(loop.AccuInit(), scope)
	inside := maps.Clone(scope)
	inside[loop.IterVar()], inside[loop.IterVar2()], inside[loop.AccuVar()] = item, item, join(start)
	a.expr(loop.LoopCondition(), inside).use()
	after := maps.Clone(scope)
	after[loop.AccuVar()] = join(start, a.expr(loop.LoopStep(), inside))
	return a.expr(loop.Result(), after)
}
