package profile

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

// costLimit bounds one evaluation. It is the API server's budget for a whole admission policy.
const costLimit = 10_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(functions(),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		ext.Strings(), ext.Bindings(), ext.Lists(ext.ListsVersion(2)), ext.TwoVarComprehensions(),
	)...)
})

// expression is compiled on first use, since a run needs few of the built-in ones.
// It is not type-checked: every variable is dynamic, and the checker would refuse `found ? object : null`.
type expression struct {
	text    string
	line    int
	program func() (cel.Program, error)
}

func newExpression(text string, line int) *expression {
	return &expression{text: text, line: line, program: sync.OnceValues(func() (cel.Program, error) {
		env, err := environment()
		if err != nil {
			return nil, err
		}
		parsed, issues := env.Parse(text)
		if issues.Err() != nil {
			return nil, errors.New(issues.Errors()[0].Message)
		}
		return env.Program(parsed, cel.CostLimit(costLimit), cel.CostTracking(textCost{}))
	})}
}

// textCost charges for the strings that a call makes, which CEL does by itself only after a type check.
type textCost struct{}

func (textCost) CallCost(_, _ string, _ []ref.Val, result ref.Val) *uint64 {
	if text, isText := result.(types.String); isText {
		return new(uint64(1 + len(text)/10))
	}
	return nil
}

// verify finds syntax errors, and names that env does not declare.
func (e *expression) verify(env *cel.Env) error {
	if _, err := e.program(); err != nil {
		return err
	}
	_, issues := env.Compile(e.text)
	for _, issue := range issues.Errors() {
		if name, undeclared := strings.CutPrefix(issue.Message, "undeclared reference to "); undeclared {
			name, _, _ = strings.Cut(name, " (in container")
			return fmt.Errorf("there is no variable or function %s", name)
		}
	}
	return nil
}

// scope holds variables. Each is worked out when it is first used.
type scope struct {
	file   string
	parent *scope
	lazy   map[string]func() (any, error)
	known  map[string]ref.Val
	// trial is set for the templates of the plain format.
	trial *trial
}

func newScope(file string) *scope {
	return &scope{file: file, lazy: map[string]func() (any, error){}, known: map[string]ref.Val{}}
}

// with returns an inner scope that has one more variable.
func (s *scope) with(name string, value any) *scope {
	inner := newScope(s.file)
	inner.parent = s
	inner.set(name, value)
	return inner
}

func (s *scope) set(name string, value any) { s.known[name] = adapt(value) }

func (s *scope) define(variables map[string]Template) {
	for name, template := range variables {
		s.lazy[name] = func() (any, error) { return s.value(template) }
	}
}

// Parent implements interpreter.Activation.
func (s *scope) Parent() interpreter.Activation { return nil }

// ResolveName implements interpreter.Activation.
func (s *scope) ResolveName(name string) (any, bool) {
	if value, known := s.known[name]; known {
		return value, true
	}
	compute, defined := s.lazy[name]
	if !defined && s.parent != nil {
		return s.parent.ResolveName(name)
	} else if !defined {
		return nil, false
	}
	s.known[name] = types.NewErr("the variable %s depends on itself", name)
	s.known[name] = adaptResult(compute())
	return s.known[name], true
}

// placedError is a failure that names its place in the profile.
type placedError struct {
	file  string
	line  int
	cause error
}

func (e *placedError) Error() string { return fmt.Sprintf("%s (%s:%d)", e.cause, e.file, e.line) }

func (e *placedError) Unwrap() error { return e.cause }

func (s *scope) evaluate(e *expression) (any, error) {
	program, err := e.program()
	var result ref.Val
	if err == nil {
		result, _, err = program.Eval(s)
	}
	var value any
	if err == nil {
		value, err = native(result)
	}
	if placed := (*placedError)(nil); err != nil && !errors.As(err, &placed) {
		err = &placedError{s.file, e.line, err}
	}
	return value, err
}

func adapt(value any) ref.Val { return types.DefaultTypeAdapter.NativeToValue(value) }

func adaptResult(value any, err error) ref.Val {
	if err != nil {
		return types.WrapErr(err)
	}
	return adapt(value)
}

// native returns a CEL value as JSON would hold it. An optional without a value is null, and is left out like one.
func native(value ref.Val) (any, error) {
	switch value := value.(type) {
	case *types.Err:
		return nil, value
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.Uint, types.Double, types.String:
		return value.Value(), nil
	case *types.Optional:
		if !value.HasValue() {
			return nil, nil
		}
		return native(value.GetValue())
	case traits.Mapper:
		return nativeMap(value)
	case traits.Lister:
		items := []any{}
		for next := value.Iterator(); next.HasNext() == types.True; {
			if item, err := native(next.Next()); err != nil {
				return nil, err
			} else if item != nil {
				items = append(items, item)
			}
		}
		return items, nil
	}
	return nil, fmt.Errorf("a %s cannot be a result", value.Type().TypeName())
}

func nativeMap(value traits.Mapper) (any, error) {
	if plain, isPlain := value.Value().(map[string]any); isPlain {
		return plain, nil
	}
	fields := map[string]any{}
	for next := value.Iterator(); next.HasNext() == types.True; {
		key := next.Next()
		if field, err := native(value.Get(key)); err != nil {
			return nil, err
		} else if field != nil {
			fields[fmt.Sprint(key.Value())] = field
		}
	}
	return fields, nil
}
